#include "cli/options.h"

#include <csignal>

namespace covey::cli {
namespace {

// CLI11 would read 010 as octal.
void read_decimals(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    if (option->get_type_name().find("INT") == std::string::npos) continue;
    option->transform([](const std::string& text) {
      return text.substr(
          std::min(text.find_first_not_of('0'), std::max<std::size_t>(1, text.size()) - 1));
    });
  }
}

}  // namespace

CLI::Validator at_least(double least) {
  return {[least](const std::string& text) {
            double value = 0;
            const bool valid = CLI::detail::lexical_cast(text, value) && value >= least;
            return valid ? "" : "give a number of at least " + CLI::detail::to_string(least);
          },
          ""};
}

CLI::Validator not_empty() {
  return {[](const std::string& text) { return text.empty() ? "give a path" : ""; }, ""};
}

// A wait for input is not resumed after a signal. SIGUSR1 is the one that mpirun passes on.
const std::atomic<bool>* catch_signals() {
  static std::atomic<bool> interrupted = false;
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int number : {SIGINT, SIGTERM, SIGUSR1}) sigaction(number, &action, nullptr);
  return &interrupted;
}

void add_common(CLI::App& command, CommonArguments& common) {
  command.add_option("--threads", common.threads, "Threads to use (default: all)")
      ->check(at_least(0));
  command.add_option("--out", common.out, "Folder for the result files")
      ->type_name("DIR")
      ->check(not_empty());
  command.add_flag("--json", common.json, "Print the summary as JSON");
  read_decimals(command);
}

}  // namespace covey::cli
