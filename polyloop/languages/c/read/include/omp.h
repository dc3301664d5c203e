/* Enough of the OpenMP interface to read programs that use it. It is never compiled against. */
#pragma once

typedef struct { void *state; } omp_lock_t, omp_nest_lock_t;
typedef enum { omp_sched_static = 1, omp_sched_dynamic, omp_sched_guided, omp_sched_auto } omp_sched_t;

int omp_get_max_threads(void), omp_get_num_procs(void), omp_get_num_threads(void);
int omp_get_thread_num(void), omp_in_parallel(void);
double omp_get_wtick(void), omp_get_wtime(void);
void omp_set_dynamic(int), omp_set_num_threads(int), omp_set_schedule(omp_sched_t, int);
void omp_init_lock(omp_lock_t *), omp_destroy_lock(omp_lock_t *);
void omp_set_lock(omp_lock_t *), omp_unset_lock(omp_lock_t *);
