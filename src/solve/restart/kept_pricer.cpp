#include "solve/restart/kept_pricer.h"

#include "solve/restart/same.h"

namespace covey::fleet {

// An agent that is never asked pays for nothing.
class KeptPricer::Loan final : public Pricer {
 public:
  Loan(KeptPricer& kept, const Program& program, const PricerOptions& options)
      : kept_(kept), program_(program), options_(options) {}

  Answer minimize(const Question& question, std::span<double> x) override {
    if (!pricer_) pricer_ = &kept_.renew(program_, options_);
    return pricer_->minimize(question, x);
  }

 private:
  KeptPricer& kept_;
  const Program& program_;
  const PricerOptions& options_;
  Pricer* pricer_ = nullptr;
};

std::unique_ptr<Pricer> KeptPricer::lend(const Program& program, const PricerOptions& options) {
  return std::make_unique<Loan>(*this, program, options);
}

Pricer& KeptPricer::renew(const Program& program, const PricerOptions& options) {
  options_ = options;
  program_.cost = program.cost;
  program_.constant = program.constant;
  if (!pricer_ || !are_same(program_, program)) {
    pricer_.reset();
    program_ = program;
    pricer_ = make_pricer(program_, options_);
  }
  return *pricer_;
}

}  // namespace covey::fleet
