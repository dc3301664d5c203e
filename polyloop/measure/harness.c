/* Loads a memory image, calls one function on it, and writes the memory back.
 *
 * It does so in a child process for each request on standard input, since a fork costs far less
 * than starting under a sanitizer. A request is a time limit in nanoseconds and a number of steps.
 * The answer is the child's wait status, or -1 if it ran out of time, and its processor time.
 *
 * The image is the file named by POLYLOOP_INPUT, in 64-bit words:
 *
 *   function, nanoseconds, arguments, blocks,
 *   then for each block: global, bytes, loaded, pointers, the pointers' offsets, the contents
 *
 * The first blocks hold the arguments and the next one the result. `global` is one more than an
 * index for polyloop_global, or 0. A stored pointer is (block + 1) << 40 | offset.
 *
 * The call is repeated on a fresh copy of the image until `nanoseconds` have passed. The file
 * named by POLYLOOP_OUTPUT gets the shortest time, the steps taken, what each probe saw and, if
 * POLYLOOP_DUMP is set, every block. The child prints to the files `out` and `err`.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern void (*const polyloop_calls[])(void **);
void *polyloop_global(unsigned long index);
extern const unsigned long polyloop_global_bytes[], polyloop_probes;
char *polyloop_argv[] = {(char[]){"main"}, 0};

void __asan_poison_memory_region(const volatile void *, size_t) __attribute__((weak));
void *__asan_get_report_address(void) __attribute__((weak));

enum { OFFSET_BITS = 40, LINE = 64, BROKEN = 97 };

struct block {
  uint64_t global, bytes, loaded, pointers;
  uint64_t *offsets;
  char *start;
};

static struct block *blocks;
static uint64_t count, shortest = UINT64_MAX;

/* Block k lies in the middle of the k-th stride of the arena, whose rest is inaccessible. No
   subscript near a power of two leads from one block to another. */
static char *arena;
static uint64_t stride = 0x2b5a790000;

/* `left` and `right` are the operands that came closest, as integers or else as reals. */
static struct probe {
  uint8_t outcomes[2], kind;
  union { int64_t integer; double real; } left, right;
  uint64_t gap;
} *probes;
enum { INTEGER = 1, REAL = 2 };
static uint64_t steps, most_steps;

/* Linked with --wrap=calloc, the function under test gets no memory if POLYLOOP_STARVED is set. */
void *__real_calloc(size_t, size_t) __attribute__((weak));
static int starved;
void *__wrap_calloc(size_t cells, size_t bytes) {
  return starved ? 0 : __real_calloc(cells, bytes);
}

static void require(int condition, const char *otherwise) {
  if (!condition) {
    fprintf(stderr, "polyloop: %s\n", otherwise);
    _exit(BROKEN);
  }
}

void polyloop_missing(void) { require(0, "missing function"); }

/* The user's own constructors may run before there is anywhere to record. */
int polyloop_branch(int k, int outcome) {
  if (!probes)
    return outcome;
  if (++steps >= most_steps)
    require(0, "too many steps");
  probes[k].outcomes[outcome] = 1;
  return outcome;
}

int polyloop_integers(int k, int outcome, int64_t left, int64_t right) {
  if (!probes)
    return outcome;
  struct probe *p = &probes[k];
  uint64_t gap = (uint64_t)left - right;
  gap = gap < -gap ? gap : -gap;
  if (gap < p->gap || !p->kind)
    p->kind = INTEGER, p->gap = gap, p->left.integer = left, p->right.integer = right;
  return polyloop_branch(k, outcome);
}

int polyloop_reals(int k, int outcome, double left, double right) {
  if (!probes)
    return outcome;
  struct probe *p = &probes[k];
  if (!p->kind || !(__builtin_fabs(left - right) >= __builtin_fabs(p->left.real - p->right.real)))
    p->kind = REAL, p->left.real = left, p->right.real = right;
  return polyloop_branch(k, outcome);
}

/* Checked IR reports here, in the words of UBSan. */
void polyloop_undefined(int is_undefined, const char *what) {
  if (is_undefined) {
    fprintf(stderr, "%s\n", what);
    _exit(BROKEN);
  }
}

static void take(void *to, size_t bytes, FILE *image) {
  require(fread(to, 1, bytes, image) == bytes, "the input is cut short");
}

static uint64_t now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1000000000ull + t.tv_nsec;
}

static void blame(const char *address) {
  uint64_t k = ((uintptr_t)address - (uintptr_t)arena) / stride;
  if (k < count && !blocks[k].global)
    fprintf(stderr, "polyloop: outside block %llu at %lld\n", (unsigned long long)k,
            (long long)(address - blocks[k].start));
}

void __asan_on_error(void) { blame(__asan_get_report_address()); }

static void on_fault(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)context;
  blame(info->si_addr);
}

static void reserve(void) {
  for (;; stride = stride >> 17 << 16) {
    require(stride >= 1 << 20, "out of address space");
    arena = mmap(0, stride * count, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (arena != MAP_FAILED)
      return;
  }
}

static char *place(uint64_t k) {
  const struct block *b = &blocks[k];
  if (b->global) {
    uint64_t bytes = polyloop_global_bytes[b->global - 1];
    require(!bytes || bytes == b->bytes, "a global variable has another size");
    return polyloop_global(b->global - 1);
  }
  /* Staggered, so that equal subscripts of different arrays do not share a cache set. */
  uint64_t page = sysconf(_SC_PAGESIZE), before = k * 9 * LINE % page;
  uint64_t span = (before + b->bytes + page - 1) / page * page;
  char *first = arena + k * stride + stride / 2 / page * page;
  require(span < stride / 2 && !mprotect(first, span, PROT_READ | PROT_WRITE), "out of memory");
  if (__asan_poison_memory_region) {
    __asan_poison_memory_region(first, before);
    __asan_poison_memory_region(first + before + b->bytes, span - before - b->bytes);
  }
  return first + before;
}

static uint64_t decode(uint64_t code) {
  uint64_t offset = code & ((1ull << OFFSET_BITS) - 1);
  return code ? (uintptr_t)blocks[(code >> OFFSET_BITS) - 1].start + offset : 0;
}

/* A pointer to memory outside the image has no portable value: it becomes all ones. */
static uint64_t encode(uint64_t address) {
  uint64_t k = (address - (uintptr_t)arena) / stride;
  if (k >= count)
    for (k = 0; k < count && address - (uintptr_t)blocks[k].start > blocks[k].bytes;)
      k++;
  if (k == count)
    return address ? UINT64_MAX : 0;
  return ((k + 1) << OFFSET_BITS) + (address - (uintptr_t)blocks[k].start);
}

static void convert_pointers(const struct block *b, uint64_t (*convert)(uint64_t)) {
  for (uint64_t p = 0; p < b->pointers; p++) {
    uint64_t value;
    memcpy(&value, b->start + b->offsets[p], sizeof value);
    value = convert(value);
    memcpy(b->start + b->offsets[p], &value, sizeof value);
  }
}

static void load(FILE *image) {
  for (uint64_t k = 0; k < count; k++) {
    struct block *b = &blocks[k];
    take(b, 4 * sizeof(uint64_t), image);
    if (!b->start) {
      b->offsets = calloc(b->pointers + 1, sizeof *b->offsets);
      b->start = place(k);
    }
    take(b->offsets, b->pointers * sizeof *b->offsets, image);
    if (b->loaded)
      take(b->start, b->bytes, image);
  }
  for (uint64_t k = 0; k < count; k++)
    if (blocks[k].loaded)
      convert_pointers(&blocks[k], decode);
}

/* Runs at exit, so that a function which calls exit() is observed too. */
static void report(void) {
  FILE *out = fopen(getenv("POLYLOOP_OUTPUT"), "wb");
  require(out != 0, "cannot write the output");
  fwrite(&shortest, sizeof shortest, 1, out);
  fwrite(&steps, sizeof steps, 1, out);
  fwrite(probes, sizeof *probes, polyloop_probes, out);
  if (getenv("POLYLOOP_DUMP"))
    for (uint64_t k = 0; k < count; k++) {
      convert_pointers(&blocks[k], encode);
      fwrite(blocks[k].start, 1, blocks[k].bytes, out);
    }
  require(!ferror(out) && !fclose(out), "cannot write the output");
}

static void redirect(int descriptor, const char *path, int mode) {
  int opened = open(path, mode, 0600);
  require(opened >= 0 && dup2(opened, descriptor) >= 0 && !close(opened), "cannot open a file");
}

/* Fills the part of the stack in which the function under test will keep its variables. */
__attribute__((noinline)) static void litter(void) {
  char below[1 << 18];
  memset(below, 65, sizeof below);
  __asm__ volatile("" : : "r"(below) : "memory");
}

/* Returns in each child. */
static void serve(void) {
  struct { uint64_t nanoseconds, steps; } request;
  sigset_t ended, usual;
  sigemptyset(&ended);
  sigaddset(&ended, SIGCHLD);
  sigprocmask(SIG_BLOCK, &ended, &usual);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  while (read(0, &request, sizeof request) == sizeof request) {
    pid_t child = fork();
    require(child >= 0, "cannot start a process");
    if (!child) {
      sigprocmask(SIG_SETMASK, &usual, 0);
      most_steps = request.steps;
      redirect(0, "/dev/null", O_RDONLY);
      unlink("out"), unlink("err");
      redirect(1, "out", O_WRONLY | O_CREAT);
      redirect(2, "err", O_WRONLY | O_CREAT);
      require(!chdir("scratch"), "cannot enter its folder");
      return;
    }
    int status, late = 0;
    struct rusage used;
    uint64_t end = now() + request.nanoseconds;
    while (!wait4(child, &status, late ? 0 : WNOHANG, &used)) {
      int64_t left = end - now();
      if (left > 0)
        sigtimedwait(&ended, 0, &(struct timespec){left / 1000000000, left % 1000000000});
      else
        late = 1, kill(child, SIGKILL);
    }
    int64_t seconds = used.ru_utime.tv_sec + used.ru_stime.tv_sec;
    int64_t micros = used.ru_utime.tv_usec + used.ru_stime.tv_usec;
    int64_t answer[] = {late ? -1 : status, seconds * 1000000000 + micros * 1000};
    require(write(1, answer, sizeof answer) == sizeof answer, "cannot answer");
  }
  _exit(0);
}

/* A constructor rather than main, which the file under test may define itself. */
__attribute__((constructor)) static void run(void) {
  probes = calloc(polyloop_probes + 1, sizeof *probes);
  serve();

  struct { uint64_t function, nanoseconds, arguments, blocks; } header;
  FILE *image = fopen(getenv("POLYLOOP_INPUT"), "rb");
  require(image != 0, "cannot read the input");
  take(&header, sizeof header, image);
  count = header.blocks;
  blocks = calloc(count, sizeof *blocks);
  void **arguments = calloc(header.arguments + 1, sizeof *arguments);
  reserve();

  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_RESETHAND};
  sigaction(SIGSEGV, &action, 0);
  sigaction(SIGBUS, &action, 0);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  /* An endless loop that prints must not fill the disk. */
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){1ull << 31, 1ull << 31});
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  atexit(report);

  int littered = getenv("POLYLOOP_LITTERED") != 0;
  uint64_t begin = 0;
  do {
    fseek(image, sizeof header, SEEK_SET);
    load(image);
    starved = getenv("POLYLOOP_STARVED") != 0;
    for (uint64_t k = 0; k <= header.arguments; k++)
      arguments[k] = blocks[k].start;
    uint64_t start = now();
    if (littered)
      litter();
    polyloop_calls[header.function](arguments);
    uint64_t taken = now() - start;
    shortest = taken < shortest ? taken : shortest;
    begin = begin ? begin : start;
  } while (now() - begin < header.nanoseconds);
  exit(0);
}

__attribute__((weak)) int main(void) { return BROKEN; }
