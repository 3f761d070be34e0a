#include "enhance/files/enhance_plan.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "enhance/files/speech_times.h"
#include "io/audio_writer.h"
#include "io/feature_file.h"
#include "io/file_hash.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

bool is_same_place(const fs::path& first, const fs::path& second) {
  if (first.empty() || second.empty()) return false;
  return is_pipe(first) || is_pipe(second) ? first == second : place_of(first) == place_of(second);
}

void require_distinct_outputs(const EnhanceJob& job, const EnhancePaths& paths) {
  if (is_same_place(job.residual, job.out) || (!is_pipe(job.in) && is_same_place(job.residual, job.in)))
    throw UsageError("--residual {} needs a place of its own, apart from IN and OUT", job.residual.string());
  for (const fs::path& audio : {job.in, job.out, job.residual}) {
    for (const auto& [flag, path] : {std::pair{"spectra", paths.spectra}, {"speech-times", paths.speech_times}}) {
      if (is_same_place(path, audio)) throw UsageError("--{} {} needs a file of its own", flag, path.string());
    }
  }
}

EnhanceJob plan_file(const EnhancePaths& paths, Outputs& outputs) {
  const fs::path& in = paths.in.front();
  const auto output = [&](const fs::path& path) {
    if (path.empty() || path == "-" || (path.has_filename() && !fs::is_directory(path))) return path;
    if (in == "-") throw UsageError("{} is a folder, and standard input has no name to keep", path.string());
    return path / in.filename();
  };
  EnhanceJob job{in.stem(), in, output(paths.out), output(paths.residual)};
  require_distinct_outputs(job, paths);
  job.is_in_place = !is_pipe(in) && is_same_place(in, job.out);
  outputs.keep_no_ledger();
  outputs.add_input(in);
  outputs.claim(job.out);
  outputs.claim(job.residual);
  return job;
}

/// Plans a run into folders, where one bad file stops no other and a second call continues the first.
class FolderPlanner {
 public:
  FolderPlanner(const EnhancePaths& paths, Outputs& outputs, const std::string& call, Reporter& reporter)
      : paths_(paths), outputs_(outputs), call_(call), reporter_(reporter) {}

  EnhancePlan plan() {
    require_folder_outputs();
    for (const fs::path& source : paths_.in)
      fs::is_directory(source) ? add_folder(source) : add_file(source, source.filename());
    if (inputs_.empty() && plan_.failures == 0)
      throw FileError(paths_.in.front(), "holds no audio outside the folders to write");
    index_by_name();
    outputs_.lock(paths_.out);
    outputs_.lock(paths_.residual);
    for (const Input& input : inputs_) {
      try {
        add_job(input);
      } catch (const Error& error) {
        fail(error.what());
      }
    }
    if (done_ > 0) reporter_.note(fmt::format("Passing over {} done already", counted(done_, "file")));
    return std::move(plan_);
  }

 private:
  struct Input {
    fs::path path, place, name;  // The name is relative to the folders to write.
  };

  void require_folder_outputs() const {
    for (const fs::path& output : {paths_.out, paths_.residual}) {
      const bool names_a_file = fs::exists(output) ? !fs::is_directory(output) : has_audio_extension(output);
      if (!is_pipe(output) && !names_a_file) continue;
      if (paths_.in.size() > 1) throw UsageError("with several inputs, {} must be a folder", output.string());
      throw UsageError("{} is a folder, so {} must be one too", paths_.in.front().string(), output.string());
    }
    for (const fs::path& in : paths_.in) {
      if (in == "-") throw UsageError("standard input cannot be one of several inputs");
      require_distinct_outputs({.in = in, .out = paths_.out, .residual = paths_.residual}, paths_);
      if (!outputs_.overwrites() && is_same_place(in, paths_.out))
        throw FileError(paths_.out, "is also the input; --overwrite replaces its recordings");
    }
    if (!paths_.spectra.empty() && !is_feature_archive(paths_.spectra)) {
      throw UsageError("--spectra {} can hold only one recording; for a folder, use a .pfile or an .ark",
                       paths_.spectra.string());
    }
    if (!paths_.speech_times.empty() && !is_rttm(paths_.speech_times))
      throw UsageError("--speech-times {} can hold only one recording; for a folder, use an .rttm",
                       paths_.speech_times.string());
  }

  void fail(std::string_view message) {
    reporter_.warn(message);
    ++plan_.failures;
  }

  void add_file(const fs::path& path, const fs::path& name) {
    outputs_.add_input(path);
    inputs_.push_back({path, place_of(path), name});
  }

  /// Without what lies in the folders to write, and what an earlier call wrote elsewhere in it.
  void add_folder(const fs::path& folder) {
    Listing listing = scan_source(folder);
    name_other_recordings(listing, reporter_);
    for (const std::string& fault : listing.faults) fail(fault);
    const fs::path in = place_of(folder);
    for (const fs::path& output : {paths_.out, paths_.residual}) {
      if (output.empty()) continue;
      const fs::path out = place_of(output);
      std::erase_if(listing.files, [&](const SourceFile& file) {
        const fs::path name = file.path.lexically_relative(folder);
        if (lies_in(in, out) && lies_in(out / name, in))
          throw FileError(file.path, "would be written among the inputs, as {}", (output / name).string());
        if (!lies_in(out, in) || !lies_in(in / name, out)) return false;
        if (!outputs_.origin_of(file.path))
          reporter_.warn(fmt::format("{}: lies in a folder to write, and is passed over", file.path.string()));
        return true;
      });
    }
    if (in != place_of(paths_.out)) outputs_.drop_own(folder, listing.files, reporter_);
    for (const SourceFile& file : listing.files) add_file(file.path, file.path.lexically_relative(folder));
  }

  void index_by_name() {
    for (const Input& input : inputs_) {
      const Input& first = *by_name_.emplace(input.name, &input).first->second;
      if (first.place != input.place)
        throw UsageError("{} and {} would both become {}", first.path.string(), input.path.string(),
                         (paths_.out / input.name).string());
    }
  }

  /// A format that Quell only reads becomes WAV.
  fs::path output_name(const Input& input) const {
    if (is_writable_audio(input.name)) return input.name;
    fs::path name = fs::path(input.name).replace_extension(".wav");
    if (is_same_place(paths_.out / input.name, input.path) || by_name_.contains(name))
      throw FileError(input.path, "Quell does not write its format; enhance it alone, to a .wav");
    return name;
  }

  void add_job(const Input& input) {
    const fs::path name = output_name(input);
    EnhanceJob job{fs::path(input.name).replace_extension(), input.path, paths_.out / name};
    job.origin = {hash_of_text(input.place.string()),
                  hash_of_text(call_ + input.name.string() + state_of(input.path, /*is_strict=*/true))};
    const fs::path place = place_of(job.out);
    if (!seen_.emplace(input.place, place).second) return;  // Another link leads there.
    job.is_in_place = place == input.place;
    if (job.is_in_place && !is_due_in_place(job)) return;
    if (!job.is_in_place) job.out = if_due(job.out, job.origin);
    if (!paths_.residual.empty()) job.residual = if_due(paths_.residual / name, job.origin);
    outputs_.claim(job.out);
    outputs_.claim(job.residual);
    if (!job.out.empty() || !job.residual.empty() || paths_.needs_every_recording())
      return plan_.jobs.push_back(std::move(job));
    ++done_;
  }

  /// The original is gone after the first time, so not even other options bring a second.
  bool is_due_in_place(EnhanceJob& job) {
    job.origin.call = hash_of_text(call_);
    const std::optional<Origin> earlier = outputs_.origin_of(job.in, /*under_any_name=*/true);
    if (!earlier) return true;
    if (paths_.needs_every_recording())
      throw FileError(job.in, "is enhanced already, so its spectra or speech times cannot be made");
    if (earlier->call != job.origin.call)
      reporter_.warn(
          fmt::format("{}: was enhanced already, by another call, and is not enhanced again", job.in.string()));
    ++done_;
    return false;
  }

  /// The path if it is to be written, and else an empty one.
  fs::path if_due(const fs::path& path, const Origin& origin) {
    if (!is_file(path)) return path;
    if (outputs_.is_input(path)) throw FileError(path, "is one input, and would be replaced by the output of another");
    if (outputs_.overwrites()) return path;
    const std::optional<Origin> earlier = outputs_.origin_of(path);
    if (!earlier) {
      reporter_.warn(
          fmt::format("{}: is not as quell enhance wrote it, and is left; --overwrite replaces it", path.string()));
      return {};
    }
    if (earlier->call == origin.call) return {};
    if (earlier->source != origin.source)
      throw FileError(path, "was made from another recording; --overwrite replaces it");
    return path;
  }

  const EnhancePaths& paths_;
  Outputs& outputs_;
  const std::string& call_;
  Reporter& reporter_;
  std::vector<Input> inputs_;
  std::map<std::string, const Input*> by_name_;
  std::set<std::pair<std::string, std::string>> seen_;
  EnhancePlan plan_;
  int64_t done_ = 0;
};

}  // namespace

EnhancePlan plan_enhancing(const EnhancePaths& paths, Outputs& outputs, const std::string& call, Reporter& reporter) {
  EnhancePlan plan = paths.is_folder() ? FolderPlanner(paths, outputs, call, reporter).plan()
                                       : EnhancePlan{{plan_file(paths, outputs)}};
  for (const fs::path& output : feature_outputs(paths.spectra)) outputs.claim(output);
  outputs.claim(paths.speech_times);
  return plan;
}

}  // namespace quell
