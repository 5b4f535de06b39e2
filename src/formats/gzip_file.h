#pragma once

#include <filesystem>
#include <istream>
#include <memory>

namespace covey::io {

// A file's bytes, unpacked if it is gzipped. The stream can be read in blocks, and rewound to its
// start. It and this function throw InputError.
std::unique_ptr<std::istream> open_unpacked(const std::filesystem::path& file);

// "van.lp" for "van.lp.gz", and for "van.lp".
std::filesystem::path without_gz(std::filesystem::path file);

}  // namespace covey::io
