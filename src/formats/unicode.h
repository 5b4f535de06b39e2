#pragma once

#include <string>
#include <string_view>

namespace covey::io {

bool is_ascii(std::string_view text);

// An accent may be part of its letter (NFC), or follow it (NFD) as in macOS's file names. All
// that is read is composed, so that names match. Both leave alone what is not UTF-8.
std::string composed(std::string text);
std::string decomposed(std::string text);

// As UTF-8. The text starts with its byte-order mark.
std::string from_utf16(std::string_view bytes);

}  // namespace covey::io
