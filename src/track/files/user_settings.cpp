#include "track/files/user_settings.h"

#include "track/algorithm/settings.h"

namespace covey::io {
namespace {

void read_layers(const Setting& table, std::vector<int>& hidden) {
  const Setting width = table["width"];
  const std::vector<Setting> widths = width.items();
  if (width.is_list()) hidden.resize(widths.size());
  if (table["layers"]) hidden.resize(table["layers"].integer(0, 1000), 20);
  if (width.is_list() && widths.size() != hidden.size()) {
    fail(width.place(), "there are {} widths for {} layers. Give one, or one a layer.",
         widths.size(), hidden.size());
  }
  for (std::size_t l = 0; !widths.empty() && l < hidden.size(); ++l)
    widths[l % widths.size()].read(hidden[l]);
}

void read_prior(const Setting& prior, User& user) {
  if (!prior) return;
  if (!tracking::has_wish(user.learner)) {
    user.prior = prior.formula();
    return;
  }
  prior.allow({"centre", "spread", "tolerance", "blur"});
  prior["centre"].read(user.vote_prior.centre);
  prior["spread"].read(user.vote_prior.spread);
  prior["tolerance"].read(user.vote_prior.tolerance);
  prior["blur"].read(user.vote_prior.blur);
}

}  // namespace

User read_user(const Setting& table, TrackMethod method) {
  table.allow({"simulated",     "noise",   "response",       "weight",  "better", "learner",
               "prior",         "about",   "history",        "queries", "every",  "budget",
               "radius",        "confine", "vary_aggregate", "layers",  "width",  "train_steps",
               "learning_rate", "felt",    "presence"});
  User user;
  if (table["learner"])
    user.learner = static_cast<Learner>(table["learner"].choice(learner_names()));
  if (table["simulated"]) user.simulated = table["simulated"].formula();
  if (table["better"]) user.higher_is_better = table["better"].choice({"lower", "higher"}) == 1;
  if (table["felt"]) user.felt = table["felt"].formula();
  if (table["presence"]) user.presence = table["presence"].formula();
  if (table["about"]) user.about = table["about"].text();
  if (table["queries"]) user.queries = table["queries"].integer(0, 100'000);
  if (table["budget"]) user.budget = table["budget"].integer(0, INT32_MAX);
  table["noise"].read(user.noise);
  table["response"].read(user.response);
  table["weight"].read(user.weight);
  table["every"].read(user.every);
  table["radius"].read(user.radius);
  table["confine"].read(user.confine);
  table["vary_aggregate"].read(user.vary_aggregate);
  table["train_steps"].read(user.train_steps);
  table["learning_rate"].read(user.learning_rate);
  read_prior(table["prior"], user);
  read_layers(table, user.hidden);
  table.locating([&] { tracking::check_user(user, method); });
  return user;
}

}  // namespace covey::io
