/* Stands in the store's seam to the disk (store/disk.h), to fail calls and to record them. Syncs
 * are recorded but not passed on: test_store_power.c is what checks them. */
#ifndef TESTS_STORE_SPY_H
#define TESTS_STORE_SPY_H

#include <stddef.h>
#include <stdint.h>

enum {
    SPY_READS = 1,   /* read, stat, list, and open without creating */
    SPY_CHANGES = 2, /* all the rest */
    SPY_LINKS = 4,   /* link alone */
};

typedef struct {
    unsigned calls;
    long skip;      /* so many such calls pass first */
    int error;      /* an errno; or 0, to make a write or read move only half its bytes */
    bool lasting;   /* every later call fails too, as when the process dies or the disk does */
    bool after_all; /* the call is carried out, and still reports the error */
} spy_fault;

void spy_inject(spy_fault fault);

/* Runs `action` once, before the call that changes something after `skip` others. */
void spy_interrupt(long skip, void (*action)(void));

/* Ends either, and says whether it struck. */
bool spy_disarm(void);

uint64_t spy_bytes_read(void);
uint64_t spy_listings(void); /* of a job's folder */

typedef enum { SPY_NAME, SPY_UNNAME, SPY_WRITE, SPY_SYNC } spy_event_kind;

/* A name that comes or goes in a folder, or a file that is written, or either that is synced. */
typedef void spy_observer(spy_event_kind kind, int fd, const char *name);
void spy_observe(spy_observer *observer);

#endif
