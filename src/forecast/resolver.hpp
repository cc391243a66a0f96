// What pip, uv or Poetry would install. It settles only the packages that the catalog lists, and takes the
// newest of each that the others allow. Those that require others are settled first, as both pip and uv come
// to do.
#pragma once

#include "forecast/shelf.hpp"

namespace cuwhy {

struct Placed {
  Package package;
  Pick pick;
  std::size_t step = 0;  // that has installed it
};

using Placements = std::map<std::string, Placed, std::less<>>;

struct Resolution {
  Placements packages;
  std::vector<Blank> blanks;
  bool is_refused = false;  // and the packages are then the nearest to what is asked for
};

// The step's wants for that manager that hold here.
std::vector<const Want*> wants_in_force(const Installation& step, const MarkerContext& markers,
                                        Manager manager = Manager::pip);

// What is `installed` stays if it may, and so does a release that is `locked`.
Resolution resolve(Stock& stock, const Installation& step, const Placements& installed,
                   const Placements& locked);

}  // namespace cuwhy
