/* A mock of Cforall's runtime: its structures, with the names that its compiler gives them, and a real
   context switch. Usage: fibers [crash|cycle|corrupt|crowd]. It has a thread in every state, and one of them
   runs for ever. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,performance-no-int-to-ptr) */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

enum __Coroutine_State { Halted, Start, Primed, Blocked, Ready, Active, Cancelled, Halting };
enum __Preemption_Reason {
  _X15__NO_PREEMPTIONKM19__Preemption_Reason_1,
  _X18__ALARM_PREEMPTIONKM19__Preemption_Reason_1,
  _X17__POLL_PREEMPTIONKM19__Preemption_Reason_1,
  _X19__MANUAL_PREEMPTIONKM19__Preemption_Reason_1
};
enum { by_alarm = 1, by_poll, by_hand, unknown = 42 };

struct __stack_context_t {
  void* SP;
  void* FP;
};
struct dlink {
  void* _X4nextPY2tE_1;
  void* _X4prevPY2tE_1;
};
struct processor {
  const char* _X4namePKc_1;
  pthread_t _X13kernel_threadm_1;
};
struct thread$ {
  struct __stack_context_t context;
  volatile int ticket;
  enum __Coroutine_State state : 8;
  enum __Preemption_Reason preempted : 8;
  struct {
    struct __stack_context_t context;
    const char* name;
  } self_cor;
  struct {
    struct dlink __anonymous_object1021;
  } user_link, cltr_link;
  struct processor* volatile executing;
};
struct cluster {
  const char* _X4namePKc_1;
  struct {
    struct dlink _X22__anonymous_object1187S5dlink_Y2tE__1;
  } _X7threadsS5dlist_S7thread$S18__thread_user_link__1;
  struct {
    struct cluster* _X4nextPS7cluster_1;
    struct cluster* _X4prevPS7cluster_1;
  } _X4nodeS15__dbg_node_cltr_1;
};
static volatile struct {
  struct {
    void* _X4headPY1T_1;
  } _X4listS8__dllist_S7cluster__1;
} __cfa_dbg_global_clusters;

#define FIRST_THREAD(cluster)                                                                        \
  (cluster)                                                                                          \
      ._X7threadsS5dlist_S7thread$S18__thread_user_link__1._X22__anonymous_object1187S5dlink_Y2tE__1 \
      ._X4nextPY2tE_1
#define NEXT_THREAD(thread) (thread)->cltr_link.__anonymous_object1021._X4nextPY2tE_1

void __cfactx_switch(struct __stack_context_t* from, struct __stack_context_t* to);
__asm__(
    ".text; .type __cfactx_switch, @function; __cfactx_switch:"
    "push %r15; push %r14; push %r13; push %r12; push %rbx; mov %rsp, (%rdi); mov %rbp, 8(%rdi);"
    "mov (%rsi), %rsp; mov 8(%rsi), %rbp; pop %rbx; pop %r12; pop %r13; pop %r14; pop %r15; ret;"
    ".size __cfactx_switch, .-__cfactx_switch");

static struct cluster clusters[2];
static struct __stack_context_t scheduler;
static struct thread$* current;
static void (*current_main)(void);
static const char* mode = "";

KEEP static void park(void) {
  __cfactx_switch(&current->context, &scheduler);
  sink += 1;
}

KEEP static void wait_for_work(void) {
  park(); /* parked */
  sink += 2;
}

KEEP static void crunch(void) {
  park();
  puts("started");
  fflush(stdout);
  if (strcmp(mode, "crash") == 0) abort(); /* crash */
  for (;;) sink = sink * 1.0000000001;     /* running */
}

KEEP static void __cfactx_invoke_thread(void) {
  current_main();
  abort();
}

/* Runs it until it parks, unless it is to stay in the state Start. */
static struct thread$* create(int cluster, const char* name, int state, int preempted,
                              void (*thread_main)(void)) {
  enum { stack_words = 2048 };
  struct thread$* thread = calloc(1, sizeof *thread + stack_words * sizeof(void*));
  void** top = (void**)((uintptr_t)((void**)(thread + 1) + stack_words - 4) & ~(uintptr_t)15);
  *top = (void*)__cfactx_invoke_thread;
  thread->context.SP = (void*)(top - 5);
  thread->self_cor.name = name;
  NEXT_THREAD(thread) = FIRST_THREAD(clusters[cluster]);
  FIRST_THREAD(clusters[cluster]) = current = thread;
  current_main = thread_main;
  if (state != Start) __cfactx_switch(&scheduler, &thread->context);
  thread->state = state;
  thread->preempted = preempted;
  return thread;
}

static void* run_processor(void* thread) {
  static struct processor processor;
  processor._X13kernel_threadm_1 = pthread_self();
  current = thread;
  current->executing = &processor;
  __cfactx_switch(&scheduler, &current->context);
  return NULL;
}

int main(int argc, char** argv) {
  if (argc > 1) mode = argv[1];
  for (int i = 0; i < 2; i++) {
    FIRST_THREAD(clusters[i]) = (void*)((uintptr_t)&clusters[i] | (uintptr_t)1 << 63);
    clusters[i]._X4nodeS15__dbg_node_cltr_1._X4nextPS7cluster_1 = &clusters[1 - i];
  }
  __cfa_dbg_global_clusters._X4listS8__dllist_S7cluster__1._X4headPY1T_1 = clusters;

  struct thread$* last = create(0, "is Halted", Halted, 0, wait_for_work);
  create(0, "is Start", Start, 0, wait_for_work);
  struct thread$* third_last = create(0, "is Primed", Primed, 0, wait_for_work);
  create(0, "is Blocked", Blocked, 0, wait_for_work);
  create(0, "is Ready", Ready, 0, wait_for_work);
  create(0, "is Cancelled", Cancelled, 0, wait_for_work);
  create(0, "is Halting", Halting, 0, wait_for_work);
  create(1, "is preempted", Active, by_alarm, wait_for_work);
  create(1, "is poll", Active, by_poll, wait_for_work);
  create(1, "is yield", Active, by_hand, wait_for_work);
  create(1, "has an odd state", unknown, 0, wait_for_work);
  create(1, "has an odd reason", Blocked, unknown, wait_for_work);
  for (int i = 0; strcmp(mode, "crowd") == 0 && i < 5000; i++)
    create(1, "one of many", Blocked, 0, wait_for_work);
  if (strcmp(mode, "cycle") == 0) NEXT_THREAD(last) = third_last;
  if (strcmp(mode, "corrupt") == 0) NEXT_THREAD(third_last) = (void*)0xdead0;

  pthread_t processor = 0;
  pthread_create(&processor, NULL, run_processor, create(1, "is Active", Active, 0, crunch));
  return pthread_join(processor, NULL);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,performance-no-int-to-ptr) */
