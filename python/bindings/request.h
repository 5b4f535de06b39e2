// From a function's keywords to a request of src/jobs, by that command's table of options.
#pragma once

#include <initializer_list>
#include <string_view>

#include "host.h"
#include "jobs/request.h"

namespace covey::python {

using Names = std::initializer_list<std::string_view>;

// Sets each option that is given and not None. `objects` names those that Python may also give as
// something other than a path, which the caller then takes itself.
void set_options(const jobs::Options& options, const Given& given, Names objects);

template <class Request>
Request request_of(const Given& given, Names objects = {}) {
  Request request;
  set_options(options_of(request), given, objects);
  request.threads = usable_threads(request.threads);
  // Another thread may change the process's folder during the run.
  if (!request.out.empty()) request.out = absolute(request.out);
  return request;
}

// The caller keeps the function alive.
MessageLog message_function(const Given& function);

// With the function in `log_messages`, if it is one.
jobs::Host host_of(Control& control, const Given& given);

// Runs the command without the interpreter lock.
template <class Request>
auto carry_out(Request& request, Control& control, const Given& given) {
  const jobs::Host host = host_of(control, given);
  decltype(run(request, host)) summary;
  unlocked([&] { summary = run(request, host); });
  return summary;
}

// A dict for each option that Python has: see covey/_options.py.
nb::list describe_options(const jobs::Options& options);

// Adds the function that runs a command, and puts its table in `tables`.
template <class Request, class Function>
void bind_command(nb::module_& module, const char* name, Function function) {
  Request defaults;
  module.attr("tables")[name] = describe_options(options_of(defaults));
  module.def(name, function);
}

}  // namespace covey::python
