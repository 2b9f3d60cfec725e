#include "neighbors/fans.hpp"

#include "neighbors/kd_tree.hpp"

namespace starfold {
namespace {

constexpr int levels_per_fan = 4;

bool is_bottom(const KdTree::Node& node) { return node.is_leaf() || node.is_pile; }

void add_descendants(const KdTree& tree, Id node, int levels, Fans::Fan& fan) {
    if (levels == 0 || is_bottom(tree.node(node))) {
        fan.nodes[fan.count++] = node;
    } else {
        add_descendants(tree, node + 1, levels - 1, fan);
        add_descendants(tree, tree.node(node).right, levels - 1, fan);
    }
}

}  // namespace

Fans::Fans(const KdTree& tree, Job& job) : stride_(Index{2} * fan_size * tree.dims()) {
    // The top fan takes the odd levels, so that the many at the bottom are full.
    int height = 1;
    while (Id{1} << height < tree.leaf_count()) ++height;
    add_descendants(tree, 0, (height - 1) % levels_per_fan + 1, fans_.emplace_back());
    for (std::size_t fan = 0; fan < fans_.size(); ++fan) {
        for (int i = 0; i < fans_[fan].count; ++i) {
            const Id node = fans_[fan].nodes[i];
            fans_[fan].fans[i] = is_bottom(tree.node(node)) ? none : fans_.size();
            if (fans_[fan].fans[i] != none) {
                add_descendants(tree, node, levels_per_fan, fans_.emplace_back());
            }
        }
    }

    const Index dims = tree.dims();
    boxes_.resize(fans_.size() * stride_);
    job.for_each(fans_.size(), grain_for(stride_), [&](Index fan) {
        for (int i = 0; i < fan_size; ++i) {
            const double* const box = tree.box(fans_[fan].nodes[i < fans_[fan].count ? i : 0]);
            for (Index axis = 0; axis < dims; ++axis) {
                double* const limits = &boxes_[fan * stride_ + 2 * fan_size * axis];
                limits[i] = box[axis];
                limits[fan_size + i] = box[dims + axis];
            }
        }
    });
}

}  // namespace starfold
