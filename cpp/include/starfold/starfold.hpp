#pragma once

#include "starfold/cluster_centers.hpp"
#include "starfold/dbscan.hpp"
#include "starfold/fuzzy.hpp"
#include "starfold/hdbscan.hpp"
#include "starfold/hierarchy.hpp"
#include "starfold/kmeans.hpp"
#include "starfold/minibatch.hpp"
#include "starfold/neighbors.hpp"
#include "starfold/som.hpp"
#include "starfold/spanning_tree.hpp"
