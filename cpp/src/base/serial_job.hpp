#pragma once

#include "base/parallel.hpp"

namespace starfold {

/// Lets one of a job's tasks call code that takes a Job. That code runs on the task's thread, and
/// stops when the outer job does.
class SerialJob {
public:
    explicit SerialJob(Job& outer)
        : execution_{1, {}, [&outer] { return outer.checkpoint(), false; }} {}

    operator Job&() { return job_; }

private:
    Execution execution_;
    Job job_{execution_};
};

}  // namespace starfold
