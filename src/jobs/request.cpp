#include "jobs/request.h"

namespace covey::jobs {

Options common_options(Request& request) {
  return {
      integer("threads", "N", request.threads, kNotNegative,
              "Threads to use. The result does not depend on it")
          .otherwise("all"),
      path("out", "DIR", request.out, "A folder for the result files"),
  };
}

}  // namespace covey::jobs
