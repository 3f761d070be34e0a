#include "score/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/arithmetic.h"
#include "score/html.h"

namespace quell {
namespace {

// The plot's edges within the picture.
constexpr int kWidth = 420, kHeight = 250;
constexpr int kLeft = 56, kRight = 400, kTop = 10, kBottom = 208;

struct Extent {
  double low = std::numeric_limits<double>::infinity(), high = -low;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

/// Maps values to pixels, over an extent that is widened to round numbers.
class Axis {
 public:
  Axis(Extent extent, int from_pixel, int to_pixel, double least_step = 0) : from_(from_pixel), to_(to_pixel) {
    constexpr int kMostSteps = 6;
    const double span = extent.high - extent.low, size = std::abs(extent.high);
    const double rough = std::max(least_step, (span > 1e-4 * size ? span : size > 0 ? size : 1) / kMostSteps);
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    for (const int multiple : {10, 5, 2, 1}) {
      if (multiple * decade >= rough) step_ = multiple * decade;
    }
    first_ = std::llround(std::floor(extent.low / step_));
    last_ = std::max<int64_t>(first_ + 1, std::llround(std::ceil(extent.high / step_)));
  }

  double pixel(double value) const { return from_ + (value / step_ - first_) / (last_ - first_) * (to_ - from_); }

  std::vector<double> ticks() const {
    std::vector<double> values;
    for (int64_t i = first_; i <= last_; ++i) values.push_back(i * step_);
    return values;
  }

 private:
  int from_, to_;
  double step_ = 1;
  int64_t first_, last_;
};

std::string tick_label(double value) {
  if (std::abs(value) >= 1e6) return fmt::format("{:g}M", value / 1e6);
  return std::abs(value) >= 1e4 ? fmt::format("{:g}k", value / 1e3) : fmt::format("{:g}", value);
}

std::string grid(const Axis& x, const Axis& y, std::string_view x_label) {
  std::string svg;
  for (const double tick : y.ticks()) {
    svg += fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", kLeft, y.pixel(tick), kRight);
    svg += fmt::format(R"(<text class="y" x="{}" y="{:.1f}">{}</text>)", kLeft - 6, y.pixel(tick), tick_label(tick));
  }
  for (const double tick : x.ticks())
    svg += fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", x.pixel(tick), kBottom + 17, tick_label(tick));
  return svg + fmt::format(R"(<text x="{}" y="{}">{}</text>)", (kLeft + kRight) / 2, kHeight - 6, escaped(x_label));
}

enum class Look { lines, areas };

std::string figure(std::string_view title, std::string_view x_label, const std::vector<Curve>& curves, Look look) {
  constexpr size_t kMostDots = 40;
  constexpr std::array kColours = {"main", "quiet", "third", "fourth", "fifth", "sixth"};
  Extent across, up;
  for (const auto& curve : curves) {
    for (const auto& point : curve.points) {
      across.include(point.x);
      up.include(point.y);
    }
  }
  // Lines run over steps and areas count files, so those axes have whole numbers.
  const Axis x(across, kLeft, kRight, look == Look::lines ? 1 : 0), y(up, kBottom, kTop, look == Look::areas ? 1 : 0);
  std::string svg = grid(x, y, x_label), legend;
  for (const auto& curve : curves) {
    const std::string_view colour = kColours[(&curves.back() - &curve) % kColours.size()];
    if (curves.size() > 1) legend += fmt::format(R"( <span class="key {}">{}</span>)", colour, escaped(curve.name));
    std::string points, dots;
    for (const auto& point : curve.points) {
      points += fmt::format("{:.1f},{:.1f} ", x.pixel(point.x), y.pixel(point.y));
      if (look == Look::lines && curve.points.size() <= kMostDots) {
        dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5"><title>{} {}: {:.5g}</title></circle>)",
                            x.pixel(point.x), y.pixel(point.y), escaped(x_label), point.x, point.y);
      }
    }
    svg += fmt::format(R"(<g class="{}"><{} points="{}"/>{}</g>)", colour, look == Look::lines ? "polyline" : "polygon",
                       points, dots);
  }
  return fmt::format(
      "<figure><figcaption>{0}{1}</figcaption>\n"
      "<svg viewBox=\"0 0 {2} {3}\" role=\"img\" aria-label=\"{0}\">{4}</svg></figure>\n",
      escaped(title), legend, kWidth, kHeight, svg);
}

std::vector<Point> averaged_down(const std::vector<Point>& points) {
  const size_t group = divide_up(points.size(), kRight - kLeft);
  std::vector<Point> means;
  for (size_t first = 0; first < points.size(); first += group) {
    const size_t count = std::min(group, points.size() - first);
    Point& mean = means.emplace_back();
    for (size_t i = first; i < first + count; ++i) mean = {mean.x + points[i].x / count, mean.y + points[i].y / count};
  }
  return means;
}

}  // namespace

std::string line_chart(std::string_view title, std::string_view x_label, std::vector<Curve> curves) {
  std::erase_if(curves, [](const Curve& curve) { return curve.points.empty(); });
  for (auto& curve : curves) curve.points = averaged_down(curve.points);
  return curves.empty() ? "" : figure(title, x_label, curves, Look::lines);
}

std::string histogram(std::string_view title, const std::vector<Sample>& samples) {
  constexpr double kLeastSpan = 0.01;
  Extent extent;
  for (const auto& sample : samples) {
    for (const double value : sample.values) extent.include(value);
  }
  const int bins = std::clamp(static_cast<int>(2 * std::sqrt(samples[0].values.size())), 8, 40);
  extent.include(extent.high - kLeastSpan);
  const double width = (extent.high - extent.low) / bins;

  std::vector<Curve> outlines;
  for (const auto& sample : samples) {
    std::vector<double> counts(bins);
    for (const double value : sample.values)
      ++counts[std::min(static_cast<int>((value - extent.low) / width), bins - 1)];
    Curve& outline = outlines.emplace_back(Curve{sample.name});
    for (int edge = 0; edge <= bins; ++edge) {
      const double x = std::lerp(extent.low, extent.high, static_cast<double>(edge) / bins);
      outline.points.push_back({x, edge == 0 ? 0 : counts[edge - 1]});
      outline.points.push_back({x, edge == bins ? 0 : counts[edge]});
    }
  }
  return figure(fmt::format("Files by {}", title), title, outlines, Look::areas);
}

}  // namespace quell
