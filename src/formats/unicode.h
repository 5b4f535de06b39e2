#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace covey::io {

bool is_ascii(std::string_view text);

// An accent may be part of its letter (NFC), or follow it (NFD) as in macOS's file names. All
// that is read is composed, so that names match. Both leave alone what is not UTF-8.
std::string composed(std::string text);
std::string decomposed(std::string text);
std::string folded(std::string text);  // Composed, and with accented letters in lower case.

// As UTF-8, from text that starts with its byte-order mark. Absent if it is broken.
std::optional<std::string> from_utf16(std::string bytes);

}  // namespace covey::io
