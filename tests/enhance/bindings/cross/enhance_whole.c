// enhance_whole RATE CHANNELS <noisy.f32 >clean.f32, on Windows, with the model in a file whose name is not ASCII.

#include <fcntl.h>
#include <io.h>
#include <quell.h>
#include <stdio.h>
#include <stdlib.h>

static float samples[1 << 20];

int main(int argc, char** argv) {
  if (argc != 3) return EXIT_FAILURE;
  _setmode(_fileno(stdin), _O_BINARY);
  _setmode(_fileno(stdout), _O_BINARY);
  const int channels = atoi(argv[2]);
  const size_t count = fread(samples, sizeof(float), sizeof samples / sizeof(float), stdin);
  QuellModel* model;
  if (quell_model_from_file("modèle 声.safetensors", &model) != QUELL_OK ||
      quell_enhance(model, atoi(argv[1]), channels, 0, 20, samples, channels > 0 ? count / channels : 0) != QUELL_OK) {
    fprintf(stderr, "%s\n", quell_last_error());
    return EXIT_FAILURE;
  }
  fwrite(samples, sizeof(float), count, stdout);
  quell_model_free(model);
  return EXIT_SUCCESS;
}
