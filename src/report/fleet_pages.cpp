// The pages of solve, certify and samples.
#include "covey/report.h"
#include "report/digest.h"

namespace covey {

std::string to_html(const Fleet& /*fleet*/, const SolveSummary& summary) {
  return to_html(report::digest(summary));
}
std::string to_html(const CertifySummary& summary) { return to_html(report::digest(summary)); }
std::string to_html(const SamplesSummary& summary) { return to_html(report::digest(summary)); }

}  // namespace covey
