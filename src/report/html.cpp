#include "report/html.hpp"

#include "base/embedded.hpp"
#include "base/lists.hpp"
#include "base/path.hpp"
#include "base/utf8.hpp"
#include "catalog/components.hpp"
#include "diagnose/compatibility.hpp"
#include "report/comparison.hpp"
#include "report/loads.hpp"
#include "report/phrases.hpp"
#include "report/wording.hpp"
#include "setup/queries.hpp"

namespace cuwhy {

std::span<const EmbeddedFile> report_files();

namespace {

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : printable(text)) {
    out += std::string_view("&<>\"'").contains(c) ? format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return out;
}

std::string element(std::string_view tag, std::string_view text, std::string_view style = "") {
  return format("<{0}{2}>{1}</{0}>", tag, escaped(text), style.empty() ? "" : format(" class=\"{}\"", style));
}

std::string document(std::string_view title, const std::string& body) {
  return format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
{}<style>
{}</style></head><body>
{}</body></html>
)",
                element("title", title), report_files()[0].bytes, body);
}

std::string account_html(const Setup& setup, const Account& account) {
  const auto& finding = account.finding;
  auto out =
      format("<section class=\"{}\">", name_of(finding.severity)) + element("h3", sentence(account.summary));
  if (!account.effect.empty()) out += element("p", account.effect);
  for (const auto& fix : account.fixes) {
    out += format("<b>{} ({}):</b> {}<br>", &fix == account.fixes.data() ? "Fix" : "Or", name_of(fix.proof),
                  escaped(sentence(fix.summary)));
    Strings commands;
    for (const auto& command : fix.lines()) commands.push_back(escaped(command));
    if (!commands.empty()) out += format("<pre>{}</pre>", join(commands, "\n"));
    for (const auto& error : fix.remaining) out += element("p", "This remains: " + sentence(error));
  }
  if (!account.impasse.empty())
    out += element("p", format("No change of packages helps: {}.", account.impasse));
  if (!account.confirm.empty()) out += "<b>To settle it:</b>" + element("pre", account.confirm);
  if (!account.fixes.empty()) out += element("p", proof_legend(account.fixes), "faint") + "<b>Why</b>";
  out +=
      element("p",
              format("{}[{}], {}", name_of(finding.severity), finding.cause(), name_of(finding.confidence)),
              "faint") +
      "<ul>";
  for (const auto& [text, where, is_shown_above] : account.evidence)
    out += format(
        "<li>{} {}</li>", escaped(text),
        element("code",
                text.contains(short_path(setup, describe(where))) ? "" : brief_path(setup, describe(where)),
                "faint"));
  out += "</ul>";
  return out + "</section>\n";
}

// NVIDIA's libraries and whatever fails, each under the file that asks for it.
class LoadGraph {
 public:
  LoadGraph(const Report& report, const Run& run) : report_(report) {
    for (const auto& load : run.loads) {
      const bool shown = (parse_library_name(load.name).component != nullptr || load.fault) && !load.optional;
      if (shown && !any_where(loads_, [&](const Load* it) {
            return load.path.empty() ? it->name == load.name : it->path == load.path;
          }))
        loads_.push_back(&load);
    }
    for (const auto* load : loads_) {
      if (has(drawn_, load) ||
          any_where(loads_, [&](const Load* it) { return it < load && it->path == load->needed_by; }))
        continue;
      const int top = rows_;
      body_ += box(brief_path(report.setup, load->needed_by), "", 0);
      draw_children(load->needed_by, 1, top);
    }
  }

  std::string svg() const {
    return rows_ == 0 ? ""
                      : format(
                            "<div class=\"wide\"><svg role=\"img\" aria-label=\"Load graph\" width=\"{}\" "
                            "height=\"{}\">{}</svg></div>\n",
                            width_, rows_ * row_height, body_);
  }

 private:
  static constexpr int row_height = 32;
  static constexpr int indent = 44;
  static constexpr int letter_width = 8;

  std::string box(const std::string& label, const std::string& note, int depth) {
    const int left = 2 + depth * indent;
    const int top = 3 + rows_++ * row_height;
    const int width = 16 + letter_width * static_cast<int>(display_width(printable(label)));
    width_ =
        std::max(width_, left + width + 16 + letter_width * static_cast<int>(display_width(printable(note))));
    return format(
        R"(<rect x="{}" y="{}" width="{}" height="24" rx="4"/><text x="{}" y="{}">{}</text><text class="faint" x="{}" y="{}">{}</text>)",
        left, top, width, left + 8, top + 17, escaped(label), left + width + 8, top + 17, escaped(note));
  }

  void draw_children(const std::string& asker, int depth, int asker_row) {
    const auto& setup = report_.setup;
    for (const auto* load : loads_) {
      if (load->needed_by != asker || has(drawn_, load)) continue;
      drawn_.push_back(load);
      const bool faulty = any_where(report_.accounts, [&](const Account& it) {
        return it.finding.is_error() && it.finding.load && it.finding.load->name == load->name;
      });
      const auto* library = library_at(setup, load->path);
      Strings notes = {library != nullptr ? provenance(setup, *library) : "",
                       std::string(phrase_for(first_via(setup, *load)))};
      const auto* framework = find_installed(setup, load->framework);
      const auto refusal =
          faulty && library != nullptr && framework != nullptr
              ? misfit_phrase(setup, *framework, *library, misfit(setup, *framework, *library))
              : "";
      if (load->fault) notes[1] = before(fault_phrase(setup, *load), " _Z");
      if (!load->fault && !refusal.empty()) notes[1] = refusal;
      std::erase(notes, "");
      const auto version = version_at(setup, load->path);
      const int row = rows_;
      body_ += format(R"(<g class="{}"><path class="{}" d="M{} {}V{}h{}"/>{}</g>)", faulty ? "bad" : "",
                      load->by_dlopen ? "dlopen" : "", (depth - 1) * indent + 16, asker_row * row_height + 27,
                      row * row_height + 15, indent - 14,
                      box(format("{}{}", file_name(load->name), version ? "  " + version->str() : ""),
                          (faulty || load->fault ? "✗ " : "") + join(notes, ", "), depth));
      if (!load->path.empty()) draw_children(load->path, depth + 1, row);
    }
  }

  const Report& report_;
  std::vector<const Load*> loads_;
  std::vector<const Load*> drawn_;
  std::string body_;
  int rows_ = 0;
  int width_ = 0;
};

std::string copies_html(const Report& report) {
  const auto& setup = report.setup;
  Strings order;
  for (const auto& account : report.accounts) {
    if (account.finding.is_error()) add_once(order, account.finding.subject);
  }
  const auto faulty = order;
  for (const auto& component : components()) add_once(order, component.id);
  std::string out;
  for (const auto& id : order) {
    for (const auto& search :
         find_component(id) != nullptr ? searches_for(setup, id) : std::vector<Search>{}) {
      if (search.framework.empty() || search.copies.empty()) continue;
      out += format("<tr><th colspan=\"4\">{}</th></tr>",
                    escaped(format("{}, for {}", file_name(search.name), search.framework)));
      for (const auto& copy : search.copies) {
        const auto version = version_at(setup, copy.path);
        out += format("<tr class=\"{}\">{}{}{}{}</tr>\n",
                      !copy.wins        ? "faint"
                      : has(faulty, id) ? "wins bad"
                                        : "wins",
                      element("td", copy.wins ? "→" : ""), element("td", version ? version->str() : "?"),
                      element("td", brief_path(setup, copy.path), "path"), element("td", copy.reason));
      }
    }
  }
  if (out.empty()) return out;
  return "<h2>Each library's copies, in search order</h2><div class=\"wide\"><table>" + out +
         "</table></div>";
}

std::string grid_html(const ComparisonReport& compared) {
  const auto& comparison = compared.comparison;
  const auto& groups = comparison.groups;
  const auto* usual = groups.empty() ? nullptr : &*std::ranges::max_element(groups, {}, [](const Group& it) {
    return std::pair(!it.diagnosis.has_error(), it.nodes.size());
  });
  Strings columns;
  for (const auto& difference : comparison.differences) {
    if (difference.explains || !difference.is_package) columns.push_back(difference.what);
  }
  for (const auto* name : {"driver", "GPU", "CUDA runtime", "cuDNN"}) add_once(columns, name);
  std::string out = "<div class=\"wide\"><table><tr><th>nodes</th><th>verdict</th>";
  for (const auto& name : columns) out += element("th", name);
  for (const auto& group : groups) {
    const bool fails = compared.of(group).has_error();
    out +=
        "</tr>\n<tr>" + element("th", group_title(group)) +
        element("td", fails ? format("✗ {}", compared.of(group).accounts[0].finding.cause()) : "✓ no error",
                fails ? "bad" : "good");
    for (const auto& name : columns) {
      const auto value = [&](const Group& it) { return it.traits.contains(name) ? it.traits.at(name) : "-"; };
      const auto* difference = find_by(comparison.differences, &Difference::what, name);
      const bool telling = fails && difference != nullptr && difference->explains;
      out += element("td", value(group),
                     value(group) == value(*usual) ? "path"
                     : telling                     ? "path bad"
                                                   : "path odd");
    }
  }
  return out + "</tr></table></div>\n" +
         element("p", "Red: explains the error. Yellow: differs from the usual, and is not known to matter.",
                 "faint");
}

}  // namespace

std::string diagnosis_html(const Report& report) {
  const auto& setup = report.setup;
  const auto title = report.has_error() ? find_cause(report.accounts[0].finding.cause())->title
                                        : std::string(report.all_clear());
  auto body = element("h1", title);
  for (const auto& account : report.accounts) body += account_html(setup, account);
  body += element("p", join(headlines(setup), " · "), "faint") + element("p", report.closing);
  for (const auto& run : setup.runs) {
    const auto graph = LoadGraph(report, run).svg();
    if (!graph.empty())
      body += element("h2", "What loads for " + join(run.imports, ", then ")) +
              element("p", "Dashed: opened while the program runs.", "faint") + graph;
  }
  return document("cuwhy: " + title, body + copies_html(report));
}

std::string comparison_html(const ComparisonReport& compared) {
  const auto& comparison = compared.comparison;
  auto body = element("h1", comparison_summary(comparison)) + grid_html(compared);
  for (const auto& group : comparison.groups) {
    if (!compared.of(group).has_error()) continue;
    const auto& setup = compared.of(group).setup;
    body += element("h2", group_title(group));
    for (const auto& account : compared.of(group).accounts) {
      if (account.finding.is_error()) body += account_html(setup, account);
    }
    const auto& first = compared.of(group).accounts[0].finding;
    if (const auto* run = find_by(setup.runs, &Run::imports, first.imports))
      body += element("h3", "What loads there") + LoadGraph(compared.of(group), *run).svg();
  }
  if (!comparison.unread.empty()) body += "<h2>Not compared</h2>";
  for (const auto& unread : comparison.unread)
    body += element("p", format("{}: {}", unread.source, problem_of(unread)));
  return document("cuwhy: " + comparison_summary(comparison), body);
}

}  // namespace cuwhy
