#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace quell {

struct Point {
  double x, y;
};

/// A named line. The last of a chart has the colour that stands out.
struct Curve {
  std::string name;
  std::vector<Point> points;
};

struct Sample {
  std::string name;
  std::vector<double> values;
};

/// An HTML figure of curves, each in rising order of x. Long curves are averaged down to what can be seen.
/// Empty if there are no points.
std::string line_chart(std::string_view title, std::string_view x_label, std::vector<Curve> curves);

/// An HTML figure of how each sample of files is spread, in common bins.
std::string histogram(std::string_view title, const std::vector<Sample>& samples);

}  // namespace quell
