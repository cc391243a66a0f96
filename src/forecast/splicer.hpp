// Changes to lists and tables, each in the syntax of its file, that leave the rest of a line as it is.
#pragma once

#include "manifest/documents.hpp"
#include "plan/action.hpp"

namespace cuwhy {

// As an element of the list that the spot is in.
std::string spelled(std::string_view text, const Spot& beside);

class Splicer {
 public:
  explicit Splicer(Documents& documents) : documents_(documents) {}

  // False if a spot could not be changed.
  bool is_whole() const { return is_whole_; }

  void replace(const Spot& spot, const std::string& text);
  void remove(const Spot& spot);
  // Each is spelled already. On a line of their own, if the spot has one.
  void insert_before(const Spot& spot, const std::string& text);
  void add_line_before(const Location& where, const std::string& line);
  void add_at_end(const std::string& file, const Strings& lines);
  // Of TOML. The table is made if there is none.
  void add_to_table(const std::string& file, const std::string& header, const std::string& line);
  void give_up() { is_whole_ = false; }

  std::vector<action::EditLine> edits();

 private:
  struct Line {
    // By column: the length, and its new text.
    std::map<std::size_t, std::pair<std::size_t, std::string>> splices;
    std::map<std::size_t, std::string> insertions;
    Strings before, after, gist;
    bool is_removed = false;
    bool ends_command = false;  // and so loses the character that continued it
  };

  Line& line_at(const Location& where) { return lines_[{where.name, where.line}]; }
  std::string_view text_at(const Location& where);
  bool can_change(const Spot& spot);
  bool is_alone(const Spot& spot);
  std::string changed_text(const Location& where);
  void end_command_before(Location where);
  void remove_empty_pip_list(Location item);

  Documents& documents_;
  std::map<std::pair<std::string, std::uint64_t>, Line> lines_;
  std::map<std::pair<std::string, std::string>, Strings> new_tables_;
  std::vector<Location> shortened_commands_, removed_items_;
  bool is_whole_ = true;
};

}  // namespace cuwhy
