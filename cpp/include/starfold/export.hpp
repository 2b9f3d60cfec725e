#pragma once

// The core's symbols are hidden; a shared build exports those marked STARFOLD_API.
#if !defined(STARFOLD_SHARED)
#define STARFOLD_API
#elif !defined(_WIN32)
#define STARFOLD_API __attribute__((visibility("default")))
#elif defined(starfold_EXPORTS)
#define STARFOLD_API __declspec(dllexport)
#else
#define STARFOLD_API __declspec(dllimport)
#endif
