// A place for the targets whose readers take a path.
#pragma once

#include <cstdlib>
#include <filesystem>

#include "fuzz/targets.h"

namespace accy::fuzz {

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "accy-fuzz-XXXXXX") {
    require(mkdtemp(path_.data()) != nullptr, "a temporary folder can be made");
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string file(const char* name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

// A path in a folder that lasts as long as the process.
inline std::string temporary_file(const char* name) {
  static const TemporaryFolder folder;
  return folder.file(name);
}

}  // namespace accy::fuzz
