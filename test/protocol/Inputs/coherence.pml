/* The coherence protocol of resident data, for the model checker Spin: one origin, and one range of
 * two intervals.
 *
 * Records keep their order between two ranks, and streams within one tag. The content of an
 * interval is the number of writes that it has seen, so newer bytes are greater, and 0 is garbage.
 * Every decision of a policy is a free choice, made where it first has an effect.
 *
 *   TARGETS   the ranks that take tasks
 *   OFFERS    the offers of a run
 *   WRITES    the writes of the host and of local tasks in a run
 *   FAULT     plants a fault, to show that the check finds it
 */
#ifndef FAULT
#define FAULT 0
#endif

mtype = { OFFER, FETCH, SHARE, INVALIDATE, ACCEPT, REFUSE, RETURNED, RESULT, WRITE_BACK, EVICTED };

/* A span is a mask of intervals. */
#define ALL 3
#define MISSES(copy) ((copies[copy].gap[0] > 0) | (copies[copy].gap[1] > 0) << 1)
#define MAIN TARGETS
/* The origin */
#define UNMAPPED 1
#define GONE 2

/* Main, or a replica if it has an id. A gap holds the version that made it, or 0. */
typedef copy_t { byte gap[2], id, version, users; bool is_owner };
/* `id` is 0 in a free slot. `oldest` is a ghost: the true bytes as of the offer. */
typedef offer_t { byte id, base, target, inputs, bytes[2], oldest[2]; bool writes, is_waiting };
/* `owned_since` is 0 unless the entry is owned. Arriving inputs and a FETCH count as users. */
typedef entry_t {
    byte version, bytes[2], owned_since, users;
    bool exists, is_arriving, is_invalid
};

byte truth[2] = 1, main[2] = 1, version = 1;
copy_t copies[TARGETS + 1];
offer_t offers[OFFERS];
entry_t entries[OFFERS + 1]; /* by id */
byte stage, last_id, offers_made, writes_made, open_offers, fetching, fetch_version;
bool has_writer;
byte asked_id[TARGETS], asked_span[TARGETS]; /* a FETCH that waits for its answer */
byte rank_of[OFFERS + 1];                    /* by id */

/* kind, offer or id, version or span */
chan notices[TARGETS] = [2 * OFFERS] of { mtype, byte, byte };
chan to_target[TARGETS] = [3 * OFFERS] of { mtype, byte, byte };
/* kind, offer or id, span, and its bytes if they are inline */
chan to_origin[TARGETS] = [3 * OFFERS + 1] of { mtype, byte, byte, byte, byte };
/* A send has an id or an offer, and the bytes. A receive has a span in their place. */
chan input_sends[TARGETS] = [OFFERS] of { byte, byte, byte };
chan input_receives[TARGETS] = [OFFERS] of { byte, byte };
chan output_sends[TARGETS] = [2] of { mtype, byte, byte, byte };
chan output_receives[TARGETS] = [2] of { mtype, byte, byte };

/* These live within one step. */
mtype kind, sent_kind;
byte n, sent_n, span, first, second;
hidden byte c, i;

#define FORGET kind = 0; sent_kind = 0; n = 0; sent_n = 0; span = 0; first = 0; second = 0
#define WHEN(condition, ...) if :: condition -> __VA_ARGS__ :: else fi
#define SET(variable, condition, value) variable = (condition -> value : variable)
#define STORE(bytes, mask, a, b) SET(bytes[0], (mask) & 1, a); SET(bytes[1], (mask) & 2, b)

/* The origin */

inline write(at, mask)
{
    version++;
    for (c : 0 .. MAIN) {
        i = (c != at && (c == MAIN || copies[c].id) -> version : 0);
        STORE(copies[c].gap, mask, i, i)
    }
}

inline complete(at, mask, v)
{
    SET(copies[at].gap[0], (mask) & 1 && (copies[at].gap[0] <= v || FAULT == 2), 0);
    SET(copies[at].gap[1], (mask) & 2 && (copies[at].gap[1] <= v || FAULT == 2), 0)
}

inline reset(at, tag)
{
    STORE(copies[at].gap, ALL, tag, tag);
    copies[at].version = 0
}

inline settle()
{
    for (c : 0 .. TARGETS - 1) {
        if
        :: !fetching && copies[c].id && copies[c].users == 0 &&
               (MISSES(c) == ALL || copies[c].version == 0 && FAULT != 8 || stage == UNMAPPED) ->
            notices[c] ! INVALIDATE, copies[c].id, 0;
            reset(c, 0);
            copies[c].id = 0;
            copies[c].is_owner = false
        :: else
        fi;
        if
        :: !fetching && copies[c].is_owner && !MISSES(MAIN) ->
            notices[c] ! SHARE, copies[c].id, version;
            copies[c].is_owner = false
        :: else
        fi
    }
}

inline offer(t, is_writer)
{
    WHEN(!copies[t].id, last_id++; copies[t].id = last_id; rank_of[last_id] = t; reset(t, version));
    for (i : 0 .. OFFERS - 1) {
        WHEN(!offers[i].id, break)
    }
    offers[i].id = copies[t].id;
    offers[i].base = copies[t].version;
    offers[i].target = version;
    offers[i].inputs = MISSES(t);
    offers[i].writes = is_writer;
    STORE(offers[i].bytes, MISSES(t), main[0], main[1]);
    STORE(offers[i].oldest, ALL, truth[0], truth[1]);
    to_target[t] ! OFFER, i, 0;
    copies[t].users++;
    has_writer = is_writer;
    open_offers++;
    offers_made++
}

inline end_offer(t)
{
    offers[n].id = 0;
    offers[n].base = 0;
    offers[n].target = 0;
    offers[n].inputs = 0;
    offers[n].writes = false;
    STORE(offers[n].bytes, ALL, 0, 0);
    STORE(offers[n].oldest, ALL, 0, 0);
    copies[t].users--;
    has_writer = false;
    open_offers--
}

/* A record, or the data that a RESULT or a WRITE_BACK has announced. */
inline handle_at_origin(t)
{
    if
    :: kind == ACCEPT ->
        SET(copies[t].version, offers[n].target > copies[t].version, offers[n].target);
        complete(t, ALL, offers[n].target);
        WHEN(span, assert(!(span & MISSES(MAIN))); input_sends[t] ! offers[n].id, main[0], main[1])
    :: kind == EVICTED -> WHEN(copies[t].id == n, reset(t, version))
    :: (kind == RESULT || kind == WRITE_BACK) && span && !first ->
        output_receives[t] ! kind, n, span
    :: kind == WRITE_BACK && first ->
        STORE(main, span, first, second);
        complete(MAIN, span, fetch_version);
        fetching = 0;
        fetch_version = 0
    :: else ->
        if
        :: kind == RESULT && offers[n].writes ->
            STORE(main, span, first, second);
            write(t, ALL);
            complete(MAIN, span, version);
            copies[t].is_owner = span != ALL
        :: else
        fi;
        end_offer(t)
    fi
}

/* A target */

inline drop(e)
{
    entries[e].exists = false;
    entries[e].is_invalid = false;
    entries[e].version = 0;
    entries[e].owned_since = 0;
    STORE(entries[e].bytes, ALL, 0, 0)
}

inline release(e)
{
    entries[e].users--;
    WHEN(entries[e].users == 0 && entries[e].is_invalid, drop(e))
}

#define ENTRY entries[offers[n].id]

/* A refusal leaves no new entry behind, or a later patch would find it and have no base. */
inline handle_offer(t)
{
    if
    :: to_origin[t] ! REFUSE, n, 0, 0, 0
    :: FAULT == 9 && offers[n].base == 0 -> ENTRY.exists = true; to_origin[t] ! REFUSE, n, 0, 0, 0
    :: !ENTRY.exists && offers[n].base > 0 ->
        to_origin[t] ! EVICTED, offers[n].id, 0, 0, 0;
        to_origin[t] ! REFUSE, n, 0, 0, 0
    :: (ENTRY.exists || offers[n].base == 0 || FAULT == 3) &&
           (ENTRY.version >= offers[n].target || !offers[n].inputs || !ENTRY.is_arriving ||
            FAULT == 10) ->
        if
        :: ENTRY.version >= offers[n].target
        :: ENTRY.version < offers[n].target ->
            ENTRY.version = offers[n].target;
            if
            :: d_step {
                   STORE(ENTRY.bytes, offers[n].inputs, offers[n].bytes[0], offers[n].bytes[1])
               }
            :: d_step {
                   offers[n].inputs && !ENTRY.is_arriving ->
                   span = offers[n].inputs;
                   ENTRY.is_arriving = true;
                   ENTRY.users++;
                   input_receives[t] ! offers[n].id, span
               }
            fi
        fi;
        d_step {
            ENTRY.exists = true;
            ENTRY.users++;
            offers[n].is_waiting = true;
            offers[n].base = 0;
            offers[n].inputs = 0;
            STORE(offers[n].bytes, ALL, 0, 0);
            to_origin[t] ! ACCEPT, n, span, 0, 0
        }
    fi
}

/* A send may end before its data lands, so the entry is not held for it. */
inline answer(t, e)
{
    if
    :: !span -> to_origin[t] ! kind, n, 0, 0, 0
    :: span -> to_origin[t] ! kind, n, span, entries[e].bytes[0], entries[e].bytes[1]
    :: span ->
        output_sends[t] ! kind, n, entries[e].bytes[0], entries[e].bytes[1];
        to_origin[t] ! kind, n, span, 0, 0
    fi;
    d_step { release(e); FORGET }
}

#define HOST_MAY_ACT (!stage && (!has_writer || FAULT == 5) && !fetching)
#define MAY_OFFER(t) \
    (!stage && offers_made < OFFERS && !has_writer && \
     !(MISSES(MAIN) & (copies[t].id -> MISSES(t) : ALL)))
#define IS_STALE(interval) (!copies[MAIN].gap[interval] && main[interval] != truth[interval])
#define HELD(t) (copies[t].id -> ALL & ~MISSES(t) : 0)
#define IS_OWNED_AWAY (copies[0].is_owner || copies[TARGETS - 1].is_owner)
#define IS_QUIET(t) \
    (len(notices[t]) + len(to_target[t]) + len(to_origin[t]) + len(input_sends[t]) == 0)

/* What the origin does for one target, and what that target does. */
active [TARGETS] proctype link()
{
#define t _pid
end:
    do
    /* A writer is not offered during a fetch, whose bytes could land on top of its outputs. */
    :: atomic {
           MAY_OFFER(t) ->
           if
           :: skip
           :: open_offers == 0 && (!fetching || FAULT == 6) -> n = true
           fi;
           d_step { offer(t, n); n = 0 }
       }
    /* A fetch is for the host, a task or a RECLAIM. Even a RECLAIM waits for a writer, whose
     * RESULT may let the target evict the entry. */
    :: atomic {
           !stage && !fetching && (!has_writer || FAULT == 7) && MISSES(MAIN) & HELD(t) ->
           if
           :: fetching = MISSES(MAIN) & HELD(t)
           :: (MISSES(MAIN) & HELD(t)) == ALL -> if :: fetching = 1 :: fetching = 2 fi
           fi;
           fetch_version = version;
           to_target[t] ! FETCH, copies[t].id, fetching
       }
    :: d_step { notices[t] ? kind, n, span; to_target[t] ! kind, n, span; FORGET }
    :: d_step {
           to_origin[t] ? kind, n, span, first, second;
           handle_at_origin(t);
           settle();
           FORGET
       }
    :: d_step {
           len(output_sends[t]) > 0 && len(output_receives[t]) > 0 ->
           output_sends[t] ? sent_kind, sent_n, first, second;
           output_receives[t] ? kind, n, span;
           assert(kind == sent_kind && n == sent_n);
           handle_at_origin(t);
           settle();
           FORGET
       }
    :: atomic {
           to_target[t] ? kind, n, span;
           if
           :: kind == OFFER -> handle_offer(t)
           :: d_step {
                  kind == FETCH ->
                  assert(entries[n].exists);
                  entries[n].users++;
                  asked_id[t] = n;
                  asked_span[t] = span
              }
           :: kind == SHARE ->
               SET(entries[n].owned_since, span > entries[n].owned_since || FAULT == 1, 0)
           :: d_step {
                  kind == INVALIDATE ->
                  entries[n].is_invalid = true;
                  WHEN(entries[n].users == 0, drop(n))
              }
           fi;
           d_step { FORGET }
       }
    :: d_step {
           len(input_sends[t]) > 0 && len(input_receives[t]) > 0 ->
           input_sends[t] ? sent_n, first, second;
           input_receives[t] ? n, span;
           assert(n == sent_n);
           STORE(entries[n].bytes, span, first, second);
           entries[n].is_arriving = false;
           release(n);
           FORGET
       }
    :: atomic {
           asked_id[t] ->
           d_step {
               kind = WRITE_BACK;
               n = asked_id[t];
               span = asked_span[t];
               asked_id[t] = 0;
               asked_span[t] = 0
           };
           answer(t, n)
       }
    od
#undef t
}

/* The offer in one slot, once accepted, and the entry of one id. A task runs in one step: whatever
 * it could see while running, it sees in some run that starts it later. */
active [OFFERS] proctype slot()
{
#define self (_pid - TARGETS)
#define ID offers[self].id
end:
    do
    :: atomic {
           offers[self].is_waiting ->
           offers[self].is_waiting = false;
           n = self;
           kind = RESULT;
           if
           :: kind = RETURNED
           :: !ENTRY.is_arriving && !offers[n].writes ->
               assert(ENTRY.bytes[0] >= offers[n].oldest[0]);
               assert(ENTRY.bytes[1] >= offers[n].oldest[1])
           :: !ENTRY.is_arriving && offers[n].writes ->
               if :: span = 0 :: span = 1 :: span = 2 :: span = ALL fi;
               d_step {
                   assert(ENTRY.bytes[0] == truth[0] && ENTRY.bytes[1] == truth[1]);
                   truth[0]++;
                   truth[1]++;
                   STORE(ENTRY.bytes, ALL, truth[0], truth[1]);
                   ENTRY.owned_since = (span != ALL -> offers[n].target : 0)
               }
           fi;
           d_step { STORE(offers[n].oldest, ALL, 0, 0) };
           answer(rank_of[ID], ID)
       }
    :: d_step {
           entries[self + 1].exists && entries[self + 1].users == 0 &&
               (!entries[self + 1].owned_since || FAULT == 4) ->
           drop(self + 1);
           to_origin[rank_of[self + 1]] ! EVICTED, self + 1, 0, 0, 0
       }
    od
}

active proctype host()
{
    do
    /* A local writer is a write of all intervals. */
    :: atomic {
           HOST_MAY_ACT && writes_made < WRITES ->
           if :: span = 1 :: span = 2 :: span = ALL fi;
           d_step {
               STORE(truth, span, truth[0] + 1, truth[1] + 1);
               STORE(main, span, truth[0], truth[1]);
               write(MAIN, span);
               settle();
               writes_made++;
               span = 0
           }
       }
    /* Any read of the host or of a local task */
    :: (!has_writer || FAULT == 5) && (IS_STALE(0) || IS_STALE(1)) -> assert(false)
    /* What main misses can be fetched. */
    :: !has_writer && MISSES(MAIN) & ~(HELD(0) | HELD(TARGETS - 1)) -> assert(false)
    :: atomic {
           HOST_MAY_ACT && open_offers == 0 ->
           d_step { stage = UNMAPPED; settle(); FORGET };
           break
       }
    :: atomic {
           HOST_MAY_ACT && open_offers == 0 && !IS_OWNED_AWAY ->
           stage = GONE;
           assert(main[0] == truth[0] && main[1] == truth[1]);
           break
       }
    od;
    /* Not a timeout, since evictions would hide what is left. */
    atomic {
        IS_QUIET(0) && IS_QUIET(TARGETS - 1) ->
        for (n : 1 .. OFFERS) {
            assert(entries[n].users == 0 && !entries[n].owned_since);
            assert(stage == GONE || !entries[n].exists)
        }
        n = 0
    }
}
