#include "graph/edges.hpp"

#include "base/sort.hpp"
#include "base/union_find.hpp"

namespace starfold {

void sort_by_weight(Array<Edge>& edges, Job& job) {
    radix_sort(edges, [](const Edge& edge) { return sort_key(edge.weight); }, job);
}

Array<Edge> without_cycles(const Array<Edge>& edges, Index rows, Job& job) {
    UnionFind parts(rows, job);
    Array<Edge> tree;
    for (const Edge& edge : edges) {
        if (parts.join(edge.a, edge.b)) tree.push_back(edge);
    }
    return tree;
}

}  // namespace starfold
