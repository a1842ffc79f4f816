/* The C interface of vpgcr, in C99. See docs/c.md.
 *
 * The life cycle is create, compute, solve, update, destroy. A call copies what it needs of its arguments,
 * and each array may be in the host's memory or, if the solver is on a GPU, in a GPU's.
 *
 * Structs only ever gain members at their end. One that you fill in starts with its own size, so that a later
 * library knows which members you had. Leave the members that you do not need zero.
 */
#ifndef VPGCR_VPGCR_H
#define VPGCR_VPGCR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#include <complex>
typedef std::complex<double> vpgcr_complex;
extern "C" {
#else
typedef double _Complex vpgcr_complex;
#endif

/* Whether a call did its work. A solve that does not converge is no error: see vpgcr_status. */
typedef enum vpgcr_error {
  VPGCR_OK = 0,
  VPGCR_ERROR_INVALID_INPUT = 1,  /* A null pointer, or an array that is malformed or does not fit. */
  VPGCR_ERROR_INVALID_OPTION = 2, /* An unknown option, a value out of range, or a call out of order. */
  VPGCR_ERROR_FILE_ACCESS = 3,
  VPGCR_ERROR_NO_DEVICE = 4, /* The device asked for is absent or unusable. */
  VPGCR_ERROR_OUT_OF_MEMORY = 5,
  VPGCR_ERROR_DEVICE_FAILURE = 6,
  VPGCR_ERROR_UNEXPECTED = -1 /* A callback threw a C++ exception, or vpgcr has a bug. */
} vpgcr_error;

/* How a solve ended. */
typedef enum vpgcr_status {
  VPGCR_STATUS_CONVERGED = 0,
  VPGCR_STATUS_ITERATION_LIMIT = 1,
  VPGCR_STATUS_STAGNATED = 2,
  VPGCR_STATUS_BREAKDOWN = 3,
  VPGCR_STATUS_CANCELLED = 4 /* With VPGCR_REASON_NONE, no solve has run. */
} vpgcr_status;

/* The likely cause of not converging. */
typedef enum vpgcr_reason {
  VPGCR_REASON_NONE = 0,
  VPGCR_REASON_PRECISION_LIMIT = 1,
  VPGCR_REASON_INCOMPATIBLE_SOURCE = 2,
  VPGCR_REASON_INEXACT_DATA = 3,
  VPGCR_REASON_INNER_PRECISION = 4,
  VPGCR_REASON_WEAK_PRECONDITIONER = 5,
  VPGCR_REASON_TOO_FEW_ITERATIONS = 6,
  VPGCR_REASON_INTERRUPTED = 7,
  VPGCR_REASON_TIME_LIMIT = 8
} vpgcr_reason;

enum { VPGCR_COMPRESSED_ROWS = 0, VPGCR_COMPRESSED_COLUMNS = 1 };

typedef struct vpgcr_solver vpgcr_solver;

/* A compressed matrix. Indices may be unsorted; repeated entries add up. Of each pair of pointers, set one.
 */
typedef struct vpgcr_sparse {
  size_t struct_size; /* sizeof(vpgcr_sparse) */
  int64_t rows;
  int64_t columns;
  int64_t entries;        /* The length of the indices, and of the values. */
  const int32_t* offsets; /* One more than there are rows, or columns if those are compressed. */
  const int64_t* offsets_64;
  const int32_t* indices;
  const int64_t* indices_64;
  const double* values;
  const vpgcr_complex* complex_values;
  int compressed; /* VPGCR_COMPRESSED_ROWS or VPGCR_COMPRESSED_COLUMNS */
  int base;       /* What the offsets and the indices count from: 0 or 1. */
} vpgcr_sparse;

/* A matrix with a row for each row of A, under its name in the options, such as "gradient". */
typedef struct vpgcr_transfer {
  const char* name;
  const vpgcr_sparse* matrix;
} vpgcr_transfer;

/* What is known of a system beyond its matrix. Any pointer may be null. The gradient and the interpolation
 * are real, or for a Floquet cell in a complex solver complex. */
typedef struct vpgcr_auxiliary {
  size_t struct_size;           /* sizeof(vpgcr_auxiliary) */
  const vpgcr_sparse* gradient; /* A row for each row of A, a column for each node. */
  const double* coordinates;    /* The x of every node, then every y, then every z. */
  int64_t nodes;
  int64_t dimension;                 /* 2 or 3 */
  const vpgcr_sparse* interpolation; /* Takes the place of coordinates. */
  const vpgcr_sparse* preconditioner_matrix;
  int64_t transfer_count;
  const vpgcr_transfer* transfers; /* Inputs by name. Later inputs get no member of their own. */
} vpgcr_auxiliary;

/* One part of the inner solve. The parts that it calls follow it, with a depth that is one more. */
typedef struct vpgcr_level {
  const char* name;
  int64_t rows;
  int64_t entries;
  const char* precision;
  int64_t bytes;
  int64_t depth;
} vpgcr_level;

typedef struct vpgcr_setup_phase {
  const char* name;
  double seconds;
} vpgcr_setup_phase;

typedef struct vpgcr_message {
  const char* severity; /* "info" or "warning" */
  const char* code;     /* It keeps its meaning in later releases, while the text may change. */
  const char* text;     /* It writes options as vpgcr_create takes them. */
} vpgcr_message;

typedef struct vpgcr_column_report {
  vpgcr_status status;
  vpgcr_reason reason;
  double relative_residual;
  int64_t iterations;
  double error_estimate;
} vpgcr_column_report;

/* With several right-hand sides, status and residual are the worst column's, and the counts are totals. */
typedef struct vpgcr_report {
  vpgcr_status status;
  vpgcr_reason reason;
  double relative_residual; /* |b - A x| / |b|, recomputed in FP64 from the returned x. */
  int64_t iterations;
  int64_t inner_iterations;
  int64_t history_size;
  const double* history;         /* The relative residual after each outer step, column after column. */
  const double* history_seconds; /* For each of those, the time since the solve began. */
  int64_t rows;
  int64_t entries;
  const char* device;
  const char* device_name;
  int64_t threads; /* 0 on a GPU. */
  const char* inner_precision;
  const char* inner_solver;
  const char* preconditioner;
  double upload_seconds;
  double setup_seconds;
  double solve_seconds;
  int64_t peak_bytes;
  int64_t note_count;
  const char* const* notes; /* Each automatic choice and warning, as a sentence. */
  int64_t column_count;
  const vpgcr_column_report* const* columns; /* Each right-hand side by itself. */
  double error_estimate; /* The relative error of x in its worst part. NaN without ground for an estimate. */
  int64_t level_count;
  const vpgcr_level* const* levels;
  int64_t setup_phase_count;
  const vpgcr_setup_phase* const* setup_phases;
  const vpgcr_message* const* messages; /* One for each note. */
  const char* setup_table;              /* The levels and the phases, as lines to print. */
  int64_t recovered_count;
  const char* const* recovered; /* What was found from A alone, such as "gradient". */
} vpgcr_report;

typedef struct vpgcr_progress {
  int64_t column; /* From 0. */
  int64_t iterations;
  int64_t inner_iterations;
  double relative_residual;
  int waiting; /* 1 if no step has ended since the last call. The other members then repeat it. */
} vpgcr_progress;

/* Called after each outer step, and once a second while a set-up or a step takes longer than that.
 * 0 goes on; anything else cancels the solve, which keeps the best x so far. */
typedef int (*vpgcr_callback)(const vpgcr_progress* progress, void* user_data);

typedef struct vpgcr_option_info {
  const char* name;
  const char* short_name; /* Or empty. */
  const char* values;     /* Such as "auto|fp64|fp32" or "NUMBER". */
  const char* description;
} vpgcr_option_info;

/* Checks the options and opens the device. `options` is null, or such as "tolerance=1e-10 device=cpu".
 * After an error, *solver is null. */
vpgcr_error vpgcr_create(vpgcr_solver** solver, const char* options);
vpgcr_error vpgcr_create_complex(vpgcr_solver** solver, const char* options);
/* Takes null too. */
vpgcr_error vpgcr_destroy(vpgcr_solver* solver);

/* Measures A, chooses a method and sets it up. `auxiliary` may be null. After an error there is no matrix to
 * solve with. */
vpgcr_error vpgcr_compute(vpgcr_solver* solver, const vpgcr_sparse* a, const vpgcr_auxiliary* auxiliary);

/* New values on the pattern that vpgcr_compute was given. A null `preconditioner_matrix` keeps the last. */
vpgcr_error vpgcr_update(vpgcr_solver* solver, const vpgcr_sparse* a,
                         const vpgcr_sparse* preconditioner_matrix);
/* The same from A's values alone, in the order of the last matrix that was passed. */
vpgcr_error vpgcr_update_values(vpgcr_solver* solver, int64_t entries, const double* values);
vpgcr_error vpgcr_update_values_complex(vpgcr_solver* solver, int64_t entries, const vpgcr_complex* values);

/* b and x are `rows` by `columns`, one column after another. x may be b. */
vpgcr_error vpgcr_solve(vpgcr_solver* solver, int64_t rows, int64_t columns, const double* b, double* x);
vpgcr_error vpgcr_solve_complex(vpgcr_solver* solver, int64_t rows, int64_t columns, const vpgcr_complex* b,
                                vpgcr_complex* x);
/* The same, starting from the values in x. */
vpgcr_error vpgcr_solve_with_guess(vpgcr_solver* solver, int64_t rows, int64_t columns, const double* b,
                                   double* x);
vpgcr_error vpgcr_solve_with_guess_complex(vpgcr_solver* solver, int64_t rows, int64_t columns,
                                           const vpgcr_complex* b, vpgcr_complex* x);

/* 1 if the last of compute, update and solve was a solve, had no error and converged; else 0. */
int vpgcr_converged(const vpgcr_solver* solver);
/* The report belongs to the solver, and lasts until its next compute, update, solve or destroy. */
vpgcr_error vpgcr_get_report(vpgcr_solver* solver, const vpgcr_report** report);

/* Changes tolerance, absolute_tolerance, max_iterations, reuse or time_limit. The rest are fixed. */
vpgcr_error vpgcr_set_option(vpgcr_solver* solver, const char* name, const char* value);
vpgcr_error vpgcr_set_option_number(vpgcr_solver* solver, const char* name, double value);
/* The text belongs to the solver, and lasts until its next vpgcr_get_option. */
vpgcr_error vpgcr_get_option(vpgcr_solver* solver, const char* name, const char** value);
/* The table of options, from index 0. Null past its end. */
const vpgcr_option_info* vpgcr_option_at(int index);

/* The cudaStream_t on which you fill your GPU arrays; at first, the default stream. */
vpgcr_error vpgcr_set_stream(vpgcr_solver* solver, void* stream);
/* A null callback removes it. */
vpgcr_error vpgcr_set_callback(vpgcr_solver* solver, vpgcr_callback callback, void* user_data);
/* Ends the running solve, or else the next, with the best x so far. A running compute or update returns
 * early, and leaves the rest of its work to a later solve. Safe in any thread or signal handler. */
vpgcr_error vpgcr_cancel(vpgcr_solver* solver);
/* Takes back a vpgcr_cancel that no solve has met. */
vpgcr_error vpgcr_withdraw_cancel(vpgcr_solver* solver);

/* The cause of this thread's last error. Calls that succeed leave it. Never null. */
const char* vpgcr_last_error(void);
/* Such as "iteration_limit", or "unknown" for a number that names nothing. */
const char* vpgcr_status_name(int status);
const char* vpgcr_reason_name(int reason);
/* Such as "0.1.0". */
const char* vpgcr_version(void);
/* How many GPUs the device cuda:N can name: 0 without a driver, or in a build without CUDA. */
int vpgcr_gpu_count(void);

#ifdef __cplusplus
}
#endif

#endif
