// Enhances mono 32-bit floats from standard input to standard output, as `quell enhance - - --raw f32le` does.
//
//   enhance RATE [MODEL]

#include <quell.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

static void check(QuellStatus status) {
  if (status == QUELL_OK) return;
  fprintf(stderr, "enhance: %s\n", quell_last_error());
  exit(EXIT_FAILURE);
}

// The output opens with silence for as long as the delay. Leaving that out lines it up with the input.
static void write_samples(const float* samples, size_t count, size_t* to_skip) {
  const size_t skipped = count < *to_skip ? count : *to_skip;
  *to_skip -= skipped;
  fwrite(samples + skipped, sizeof(float), count - skipped, stdout);
}

int main(int argc, char** argv) {
  if (argc < 2) {
    fprintf(stderr, "Usage: enhance RATE [MODEL] <noisy.f32 >clean.f32\n");
    return EXIT_FAILURE;
  }
#ifdef _WIN32
  _setmode(_fileno(stdin), _O_BINARY);
  _setmode(_fileno(stdout), _O_BINARY);
#endif
  QuellModel* model;
  QuellStream* stream;
  check(argc > 2 ? quell_model_from_file(argv[2], &model) : quell_model_built_in(&model));
  check(quell_stream_new(model, atoi(argv[1]), 1, &stream));

  // Blocks may have any size. This one also has room for the flush.
  const size_t delay = (size_t)quell_stream_delay(stream);
  float* block = malloc(delay * sizeof(float));
  size_t count, to_skip = delay;
  while (block != NULL && (count = fread(block, sizeof(float), delay, stdin)) > 0) {
    check(quell_stream_process(stream, block, block, count));
    write_samples(block, count, &to_skip);
  }
  check(quell_stream_flush(stream, block, delay));
  write_samples(block, delay, &to_skip);

  free(block);
  quell_stream_free(stream);
  quell_model_free(model);
  return ferror(stdin) || fflush(stdout) != 0 || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
