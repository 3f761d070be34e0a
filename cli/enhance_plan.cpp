#include "cli/enhance_plan.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "features/io/audio_reader.h"
#include "features/io/feature_file.h"
#include "features/io/sources.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

/// One spelling for each place, whether or not it exists yet.
fs::path place_of(const fs::path& path) { return (fs::weakly_canonical(fs::absolute(path)) / "").parent_path(); }

bool is_same_place(const fs::path& first, const fs::path& second) {
  if (first.empty() || second.empty()) return false;
  return is_pipe(first) || is_pipe(second) ? first == second : place_of(first) == place_of(second);
}

/// Both come from `place_of`.
bool lies_in(const fs::path& place, const fs::path& folder) {
  return place != folder && std::ranges::mismatch(folder, place).in1 == folder.end();
}

void refuse_existing(const EnhancePaths& paths, const fs::path& output) {
  if (!paths.overwrite && !is_pipe(output) && fs::exists(output))
    throw FileError(output, "exists already; --overwrite replaces it");
}

void require_distinct_outputs(const EnhanceJob& job, const fs::path& spectra) {
  if (is_same_place(job.residual, job.out) || (!is_pipe(job.in) && is_same_place(job.residual, job.in)))
    throw UsageError("--residual {} needs a place of its own, apart from IN and OUT", job.residual.string());
  for (const fs::path& audio : {job.in, job.out, job.residual}) {
    if (is_same_place(spectra, audio)) throw UsageError("--spectra {} needs a file of its own", spectra.string());
  }
}

EnhanceJob plan_file(const EnhancePaths& paths) {
  const auto output = [&](const fs::path& path) {
    if (path.empty() || path == "-" || (path.has_filename() && !fs::is_directory(path))) return path;
    if (paths.in == "-") throw UsageError("{} is a folder, and standard input has no name to keep", path.string());
    return path / paths.in.filename();
  };
  EnhanceJob job{paths.in.stem(), paths.in, output(paths.out), output(paths.residual)};
  require_distinct_outputs(job, paths.spectra);
  refuse_existing(paths, job.out);
  refuse_existing(paths, job.residual);
  return job;
}

void require_folder_outputs(const EnhancePaths& paths) {
  for (const fs::path& output : {paths.out, paths.residual}) {
    const bool names_a_file = fs::exists(output) ? !fs::is_directory(output) : has_audio_extension(output);
    if (is_pipe(output) || names_a_file)
      throw UsageError("{} is a folder, so {} must be one too", paths.in.string(), output.string());
  }
  require_distinct_outputs({.in = paths.in, .out = paths.out, .residual = paths.residual}, paths.spectra);
  if (!paths.overwrite && is_same_place(paths.in, paths.out))
    throw FileError(paths.out, "is also the input; --overwrite replaces its recordings");
  if (!paths.spectra.empty() && !is_feature_archive(paths.spectra)) {
    throw UsageError("--spectra {} can hold only one recording; for a folder, use a .pfile or an .ark",
                     paths.spectra.string());
  }
}

/// The recordings of the input folder, without those that an earlier call wrote into it.
std::vector<SourceFile> list_inputs(const EnhancePaths& paths) {
  const fs::path in = place_of(paths.in);
  std::vector<SourceFile> files = list_source(paths.in);
  for (const fs::path& output : {paths.out, paths.residual}) {
    if (output.empty()) continue;
    const fs::path out = place_of(output);
    std::erase_if(files, [&](const SourceFile& file) {
      const fs::path name = file.path.lexically_relative(paths.in);
      if (lies_in(in, out) && lies_in(out / name, in))
        throw FileError(file.path, "would be written among the inputs, as {}", (output / name).string());
      return lies_in(out, in) && lies_in(in / name, out);
    });
  }
  if (files.empty()) throw FileError(paths.in, "holds no audio outside the folders to write");
  return files;
}

std::vector<EnhanceJob> plan_folder(const EnhancePaths& paths, Reporter& reporter) {
  require_folder_outputs(paths);
  const std::vector<SourceFile> files = list_inputs(paths);
  std::vector<EnhanceJob> jobs;
  for (const SourceFile& file : files) {
    const auto unless_done = [&](const fs::path& folder) {
      if (folder.empty()) return folder;
      const fs::path path = folder / file.path.lexically_relative(paths.in);
      return paths.overwrite || !fs::exists(path) ? path : fs::path();
    };
    EnhanceJob job{file.name, file.path, unless_done(paths.out), unless_done(paths.residual)};
    // An archive with gaps would no longer line up with the folder.
    if (!job.out.empty() || !job.residual.empty() || !paths.spectra.empty()) jobs.push_back(std::move(job));
  }
  if (jobs.size() < files.size()) {
    reporter.note(fmt::format("Passing over {} done already", counted(std::ssize(files) - std::ssize(jobs), "file")));
  }
  return jobs;
}

}  // namespace

std::vector<EnhanceJob> EnhancePaths::plan(Reporter& reporter) const {
  std::vector<EnhanceJob> jobs = is_folder() ? plan_folder(*this, reporter) : std::vector{plan_file(*this)};
  for (const fs::path& output : feature_outputs(spectra)) refuse_existing(*this, output);
  return jobs;
}

}  // namespace quell
