#include "catalog/causes.hpp"
#include "compare/compare.hpp"
#include "diagnose/diagnose.hpp"
#include "paste/keywords.hpp"
#include "paste/paste.hpp"
#include "plan/plan.hpp"
#include "properties.hpp"
#include "setup/snapshot.hpp"

namespace cuwhy {
namespace {

TEST(HostRanges, ExpandToWhatWasFolded) {
  EXPECT_TRUE(holds([](const std::set<std::uint8_t>& numbers) {
    Strings names;
    for (const int number : numbers) names.push_back(format("gpu{:03}", number));
    RC_ASSERT(expand_host_ranges(host_ranges(names)).value_or(Strings{"?"}) == names);
  }));
}

TEST(Snapshot, KeepsAnyPathAndAFalseFact) {
  EXPECT_TRUE(holds([](const std::string& name) {
    cuwhy::Setup setup;
    const auto path = percent_encode(name);
    setup.frameworks = {{.id = '$' + path, .folder = "/a/long/enough/folder/" + path, .has_cuda = {{false}}}};
    const auto back = read_snapshot(write_snapshot(setup)).value_or(cuwhy::Setup{});
    RC_ASSERT(back.frameworks.size() == 1U);
    RC_ASSERT(back.frameworks[0].id == setup.frameworks[0].id &&
              back.frameworks[0].folder == setup.frameworks[0].folder);
    RC_ASSERT(back.frameworks[0].has_cuda && !back.frameworks[0].has_cuda->value);
  }));
}

TEST(Snapshot, KeepsValuesThatAreNotTheirStructsDefaults) {
  cuwhy::Setup setup;
  setup.python = Python{.has_pip = false, .project = Project{.manifest = "/p", .takes_tables = false}};
  setup.setting.unfollowed = {{Unfollowed::Reason::output, {"/job.sh"}}};
  const auto back = read_snapshot(write_snapshot(setup)).value();
  const auto python = back.python.value_or(Python{});
  EXPECT_FALSE(python.has_pip);
  EXPECT_FALSE(python.project.value_or(Project{}).takes_tables);
  EXPECT_EQ(back.setting.unfollowed, setup.setting.unfollowed);
}

TEST(Keywords, FindWhatAPlainSearchFinds) {
  EXPECT_TRUE(holds([] {
    const Strings words = {"abab", "baab", "aabba", "b.ba"};
    std::string text;
    for (auto left = any_below(80); left > 0; --left) text += "abAB."[any_below(5)];
    const auto from = any_below(text.size() + 1);
    std::vector<int> expected;
    for (auto at = from; at < text.size(); ++at) {
      for (int i = 0; i < std::ssize(words); ++i) {
        if (lower(text).substr(at).starts_with(words[i])) expected.push_back(i);
      }
    }
    std::vector<int> found;
    Keywords(words, 3 + any_below(2)).scan(text, from, [&](int index) {
      found.push_back(index);
      return false;
    });
    RC_ASSERT(found == expected);
  }));
}

// Rules and remedies meet every mixture of messages here, with most other facts unknown.
TEST(Paste, AnyMixtureOfMessagesGivesOrderedFindingsWithAdvice) {
  EXPECT_TRUE(holds([] {
    PasteReader reader;
    reader.feed(*rc::gen::element<std::string>("jax 0.4.35\n", "torch 2.4.1+cu121, cudnn 8.9\n",
                                               "driver 470, GTX 1080, CUDA 11.2\n", "-\n"));
    for (int i = 0; i < 6; ++i) reader.feed(signatures()[any_below(signatures().size())].example + '\n');
    const auto setup = reader.finish().value_or(cuwhy::Setup{});
    const auto diagnosis = plan(setup, diagnose(setup));
    RC_ASSERT(!diagnosis.verdicts.empty());
    RC_ASSERT(std::ranges::is_sorted(diagnosis.verdicts, {},
                                     [](const Verdict& it) { return it.finding.severity; }));
    for (const auto& verdict : diagnosis.verdicts)
      RC_ASSERT(!verdict.finding.is_error() || !verdict.fixes.empty() || verdict.impasse.has_value());
  }));
}

}  // namespace
}  // namespace cuwhy
