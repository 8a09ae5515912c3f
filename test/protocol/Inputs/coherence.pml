/* The coherence protocol of resident data, for the model checker Spin: one origin, and one range of
 * two intervals, each of which a task reads, writes or ignores.
 *
 * A target's records keep their order, and so do its offers and its notices. Offers, notices and a
 * FETCH overtake each other, since a notice may be posted late and any offer may be put off.
 * Streams end in any order. The content of an interval is the number of writes that it has seen, so
 * newer bytes are greater, and 0 is garbage. Every decision of a policy is a free choice, made
 * where it first has an effect.
 *
 *   TARGETS   the ranks that take tasks, one or two
 *   OFFERS    the offers of a run
 *   WRITES    the writes of the host and of local tasks in a run
 *
 * FAULT plants a fault, to show that the check finds it. It comes from the verifier's environment,
 * since finding one takes less time than compiling.
 */
hidden byte FAULT;

mtype = { SHARE, INVALIDATE, ACCEPT, REFUSE, RETURNED, RESULT, WRITE_BACK, EVICTED };

/* A span is a mask of intervals. */
#define ALL 3
#define SPAN(a, b) ((a) | (b) << 1)
#define MISSES(copy) SPAN(copies[copy].gap[0] > 0, copies[copy].gap[1] > 0)
#define MAIN TARGETS
/* The origin */
#define STARTING 1
#define UNMAPPED 2
#define GONE 3
/* An offer or a fetch */
#define ASKED 1
#define WAITING 2 /* for its entry's streams */
#define READY 3
#define LANDING 4

/* Main, or a sharer if it has an id. A gap holds the version that made it, or 0. The directory
 * does not renew a gap that no plan has seen, which no comparison of versions can tell. */
typedef copy_t { byte gap[2], id, incarnation, users; bool is_owner };
/* `id` is 0 in a free slot. `bytes` are the inputs, later the outputs. `streams` are the inputs
 * that the target awaits. `oldest` is a ghost: the true bytes as of the offer. */
typedef offer_t {
    byte id, incarnation, version, changed, bytes[2], oldest[2];
    unsigned reads : 2, writes : 2, inputs : 2, streams : 2, outputs : 2, phase : 3, is_sent : 1
};
typedef fetch_t { byte span, version, phase, bytes[2] };
/* `incarnation` is 0 unless the entry exists, and `owned_since` unless it is owned. `receipt` is
 * the newest version that an offer has brought, and `arriving` the oldest since streams began. */
typedef entry_t {
    byte incarnation, last_incarnation, bytes[2], receipt[2], arriving[2], owned_since, rank;
    unsigned users : 3, streams : 3, is_invalid : 1
};

byte truth[2] = 1, main[2] = 1, version = 1;
copy_t copies[TARGETS + 1];
offer_t offers[OFFERS];
fetch_t fetches[TARGETS];
entry_t entries[OFFERS + 1]; /* by id */
byte stage = STARTING, last_id, offers_made, writes_made, open_offers;
byte readers[2], claims, local_claim; /* of the pending tasks */

chan offered[TARGETS] = [OFFERS] of { byte };
/* kind, id, version */
chan notices[TARGETS] = [2 * OFFERS] of { mtype, byte, byte };
/* kind, offer or id, incarnation */
chan to_origin[TARGETS] = [3 * OFFERS + 1] of { mtype, byte, byte };

/* These live within one step. */
mtype kind;
byte n, span, value;
hidden byte c, i, j;

#define FORGET kind = 0; n = 0; span = 0; value = 0
#define WHEN(condition, ...) if :: condition -> __VA_ARGS__ :: else fi
#define SET(variable, condition, value) variable = (condition -> value : variable)
#define STORE(bytes, mask, a, b) SET(bytes[0], (mask) & 1, a); SET(bytes[1], (mask) & 2, b)
#define CLEAR(pair) pair[0] = 0; pair[1] = 0
/* Any part of the mask, also none or all. */
#define CHOOSE(variable, mask) \
    if :: variable = 0 :: (mask) & 1 -> variable = 1 :: (mask) & 2 -> variable = 2 \
       :: (mask) == ALL -> variable = ALL fi
#define CHOOSE_SOME(variable, mask) \
    if :: (mask) & 1 -> variable = 1 :: (mask) & 2 -> variable = 2 \
       :: (mask) == ALL -> variable = ALL fi

/* The origin */

#define IS_FETCHING (fetches[0].span || fetches[TARGETS - 1].span)
#define HELD(t) (copies[t].id -> ALL & ~MISSES(t) : 0)
#define LACKED(t) (ALL & ~HELD(t))
#define BEING_READ SPAN(readers[0] > 0, readers[1] > 0)
/* The intervals are alike, so the first access of a run need not favour the second. */
#define IS_MIRRORED(touched, written) \
    (offers_made + writes_made == 0 && ((touched) == 2 || (written) == 2))

inline write(at, mask)
{
    version++;
    for (c : 0 .. MAIN) {
        i = (c != at && (c == MAIN || copies[c].id) -> version : 0);
        STORE(copies[c].gap, mask, i, i)
    }
}

inline complete(at, mask, as_of)
{
    SET(copies[at].gap[0], (mask) & 1 && (copies[at].gap[0] <= as_of || FAULT == 9), 0);
    SET(copies[at].gap[1], (mask) & 2 && (copies[at].gap[1] <= as_of || FAULT == 9), 0)
}

inline reset(at, tag)
{
    STORE(copies[at].gap, ALL, tag, tag);
    copies[at].incarnation = 0
}

/* A fetch uses its source. */
inline settle()
{
    for (c : 0 .. TARGETS - 1) {
        if
        :: copies[c].id && copies[c].users == 0 && !fetches[c].span &&
               (MISSES(c) == ALL || !copies[c].incarnation || stage == UNMAPPED) ->
            WHEN(copies[c].incarnation, notices[c] ! INVALIDATE, copies[c].id, 0);
            reset(c, 0);
            copies[c].id = 0;
            copies[c].is_owner = false
        :: else
        fi;
        if
        :: copies[c].is_owner && !MISSES(MAIN) && (copies[c].users == 0 || FAULT == 2) &&
               !fetches[c].span ->
            notices[c] ! SHARE, copies[c].id, version;
            copies[c].is_owner = false
        :: else
        fi
    }
}

/* No pending task conflicts with it, and main has its inputs. A writer is not offered during a
 * fetch, whose bytes could land on top of its outputs. */
#define MAY_OFFER(t, touched, written) \
    (!((touched) & claims) && !((written) & BEING_READ) && \
     !((touched) & LACKED(t) & (IS_FETCHING -> ALL : MISSES(MAIN))) && \
     (!(written) || !IS_FETCHING || FAULT == 7) && \
     !IS_MIRRORED(touched, written))

inline offer(t, touched, written)
{
    WHEN(!copies[t].id,
         last_id++; copies[t].id = last_id; entries[last_id].rank = t; reset(t, version));
    for (i : 0 .. OFFERS - 1) {
        WHEN(!offers[i].id, break)
    }
    offers[i].id = copies[t].id;
    offers[i].incarnation = copies[t].incarnation;
    offers[i].version = version;
    offers[i].reads = touched & ~written;
    offers[i].writes = written;
    offers[i].inputs = touched & MISSES(t);
    SET(offers[i].changed, touched & 1, copies[t].gap[0]);
    SET(offers[i].changed, touched & 2 && copies[t].gap[1] > offers[i].changed, copies[t].gap[1]);
    STORE(offers[i].bytes, offers[i].inputs, main[0], main[1]);
    STORE(offers[i].oldest, offers[i].reads, truth[0], truth[1]);
    STORE(readers, offers[i].reads, readers[0] + 1, readers[1] + 1);
    offered[t] ! i;
    copies[t].users++;
    claims = claims | written;
    open_offers++;
    offers_made++
}

inline end_offer(t, o)
{
    STORE(readers, offers[o].reads, readers[0] - 1, readers[1] - 1);
    claims = claims & ~offers[o].writes;
    offers[o].id = 0;
    offers[o].incarnation = 0;
    offers[o].version = 0;
    offers[o].changed = 0;
    offers[o].reads = 0;
    offers[o].writes = 0;
    offers[o].inputs = 0;
    offers[o].outputs = 0;
    offers[o].phase = 0;
    CLEAR(offers[o].bytes);
    CLEAR(offers[o].oldest);
    copies[t].users--;
    open_offers--;
    settle()
}

/* A writer's outputs have arrived. An EVICTED, and even an ACCEPT, may have overtaken them. */
inline finish(t, o)
{
    STORE(main, offers[o].outputs, offers[o].bytes[0], offers[o].bytes[1]);
    j = (copies[t].incarnation == offers[o].incarnation || FAULT == 15 -> t : MAIN);
    write(j, offers[o].writes);
    SET(copies[t].is_owner, j == t && offers[o].outputs != offers[o].writes, true);
    complete(MAIN, offers[o].outputs, version);
    end_offer(t, o)
}

/* Outputs in a record are like a stream that ends at once. */
inline handle_at_origin(t)
{
    if
    :: kind == ACCEPT ->
        assert(!copies[t].incarnation || copies[t].incarnation == value);
        copies[t].incarnation = value;
        offers[n].incarnation = (offers[n].writes -> value : 0);
        complete(t, (FAULT == 10 -> ALL : offers[n].inputs), offers[n].version);
        assert(!(offers[n].streams & MISSES(MAIN)));
        STORE(offers[n].bytes, offers[n].streams, main[0], main[1]);
        offers[n].is_sent = offers[n].streams != 0;
        offers[n].inputs = 0;
        SET(offers[n].version, !offers[n].writes, 0)
    :: kind == EVICTED -> WHEN(copies[t].id == n, reset(t, version); settle())
    :: kind == WRITE_BACK -> fetches[t].phase = LANDING
    :: kind == RESULT && offers[n].outputs -> offers[n].phase = LANDING
    :: kind == RESULT && offers[n].writes && !offers[n].outputs -> finish(t, n)
    :: else -> end_offer(t, n)
    fi
}

/* A target */

inline drop(e)
{
    SET(entries[e].last_incarnation, entries[e].is_invalid, 0);
    entries[e].incarnation = 0;
    entries[e].is_invalid = false;
    entries[e].owned_since = 0;
    CLEAR(entries[e].bytes);
    CLEAR(entries[e].receipt)
}

inline release(e)
{
    entries[e].users--;
    WHEN(entries[e].users == 0 && entries[e].is_invalid, drop(e))
}

#define ENTRY entries[offers[n].id]

inline create()
{
    WHEN(!ENTRY.incarnation, ENTRY.last_incarnation++; ENTRY.incarnation = ENTRY.last_incarnation)
}

#define HAS_BASE \
    (!offers[n].incarnation || offers[n].incarnation == ENTRY.incarnation || \
     FAULT == 16 && !ENTRY.incarnation || FAULT == 17 && ENTRY.incarnation)
#define IS_RECENT(v) ((v) >= offers[n].changed)
#define HAS(k) (ENTRY.receipt[k] && (IS_RECENT(ENTRY.receipt[k]) || FAULT == 11))
#define IS_BEING_WRITTEN(k) (ENTRY.arriving[k] && !IS_RECENT(ENTRY.arriving[k]))

/* It wants the inputs in `span`, and those in `value` as streams. */
inline admit(t)
{
    create();
    WHEN(span && !ENTRY.streams, CLEAR(ENTRY.receipt));
    STORE(ENTRY.receipt, span, offers[n].version, offers[n].version);
    STORE(ENTRY.bytes, span & ~value, offers[n].bytes[0], offers[n].bytes[1]);
    SET(ENTRY.streams, value, ENTRY.streams + 1);
    SET(ENTRY.arriving[0], span & 1 && ENTRY.streams && !ENTRY.arriving[0], offers[n].version);
    SET(ENTRY.arriving[1], span & 2 && ENTRY.streams && !ENTRY.arriving[1], offers[n].version);
    ENTRY.users++;
    offers[n].streams = value;
    offers[n].phase = (ENTRY.streams -> WAITING : READY);
    offers[n].incarnation = 0;
    offers[n].changed = 0;
    CLEAR(offers[n].bytes);
    to_origin[t] ! ACCEPT, n, ENTRY.incarnation
}

/* The oldest offer stays where it is while older bytes are arriving in the place of its inputs. A
 * target may overlook a receipt, since it looks for one that covers a whole piece, and briefly.
 * A refusal leaves no new entry behind, of which the origin would never hear. */
inline consider(t)
{
    if
    :: d_step { offered[t] ? n; WHEN(FAULT == 14, create()); to_origin[t] ! REFUSE, n, 0 }
    :: d_step {
           HAS_BASE && !(offers[n].inputs & ~SPAN(HAS(0), HAS(1))) ->
           offered[t] ? n;
           admit(t)
       }
    :: HAS_BASE && offers[n].inputs &&
           (!(offers[n].inputs & SPAN(IS_BEING_WRITTEN(0), IS_BEING_WRITTEN(1))) || FAULT == 12) ->
        CHOOSE(value, offers[n].inputs);
        d_step { offered[t] ? n; span = offers[n].inputs; admit(t) }
    :: d_step { FAULT == 13 -> offered[t] ? n; offered[t] ! n }
    fi
}

/* What the origin does for one target, and what that target does. */
active [TARGETS] proctype link()
{
#define t _pid
#define FETCHED entries[copies[t].id]
/* The targets are alike, so the first one gets the first offer. */
#define OPTION(touched, written) \
    !stage && offers_made < OFFERS && t <= offers_made && MAY_OFFER(t, touched, written) -> \
    span = touched; value = written
end:
    do
    :: atomic {
           if
           :: OPTION(1, 0) :: OPTION(2, 0) :: OPTION(ALL, 0)
           :: OPTION(1, 1) :: OPTION(2, 2) :: OPTION(ALL, ALL)
           :: OPTION(ALL, 1) :: OPTION(ALL, 2)
           fi;
           d_step { offer(t, span, value); FORGET }
       }
    :: d_step { to_origin[t] ? kind, n, value; handle_at_origin(t); FORGET }
    :: atomic { offered[t] ? <n>; consider(t); d_step { FORGET } }
    :: d_step {
           notices[t] ? kind, n, value;
           if
           :: kind == SHARE ->
               SET(entries[n].owned_since, value > entries[n].owned_since || FAULT == 1, 0)
           :: else ->
               entries[n].is_invalid = true;
               WHEN(entries[n].users == 0, drop(n))
           fi;
           FORGET
       }
    /* A send may end before its data lands, so the entry is not held for it. */
    :: d_step {
           fetches[t].phase == ASKED ->
           assert(FETCHED.incarnation);
           STORE(fetches[t].bytes, fetches[t].span, FETCHED.bytes[0], FETCHED.bytes[1]);
           fetches[t].phase = 0;
           to_origin[t] ! WRITE_BACK, 0, 0
       }
    :: d_step {
           fetches[t].phase == LANDING ->
           STORE(main, fetches[t].span, fetches[t].bytes[0], fetches[t].bytes[1]);
           complete(MAIN, fetches[t].span, fetches[t].version);
           fetches[t].span = 0;
           fetches[t].version = 0;
           fetches[t].phase = 0;
           CLEAR(fetches[t].bytes);
           WHEN(!IS_FETCHING, settle());
           FORGET
       }
    od
#undef t
}

/* The offer in one slot, once accepted, and the entry of one id. A task runs in one step: whatever
 * it could see while running, it sees in some run that starts it later. */
active [OFFERS] proctype slot()
{
#define self (_pid - TARGETS)
#define SEES(k) \
    (ENTRY.bytes[k] >= offers[n].oldest[k] && \
     (!(offers[n].writes & 1 << k) || ENTRY.bytes[k] == truth[k]))
end:
    do
    :: d_step {
           offers[self].is_sent ->
           n = self;
           STORE(ENTRY.bytes, offers[n].streams, offers[n].bytes[0], offers[n].bytes[1]);
           CLEAR(offers[n].bytes);
           offers[n].streams = 0;
           offers[n].is_sent = false;
           ENTRY.streams--;
           WHEN(!ENTRY.streams, CLEAR(ENTRY.arriving));
           for (i : 0 .. OFFERS - 1) {
               SET(offers[i].phase,
                   !ENTRY.streams && offers[i].id == offers[n].id && offers[i].phase == WAITING,
                   READY)
           }
           FORGET
       }
    /* For the origin, a reader that comes back is like one that has run. */
    :: atomic {
           offers[self].phase == READY ->
           if
           :: offers[self].writes -> kind = RETURNED
           :: kind = RESULT; CHOOSE(span, offers[self].writes)
           fi;
           d_step {
               n = self;
               assert(SEES(0) && SEES(1));
               if
               :: kind == RESULT && offers[n].writes ->
                   STORE(truth, offers[n].writes, truth[0] + 1, truth[1] + 1);
                   STORE(ENTRY.bytes, offers[n].writes, truth[0], truth[1]);
                   STORE(offers[n].bytes, span, truth[0], truth[1]);
                   offers[n].outputs = span;
                   SET(ENTRY.owned_since,
                       span != offers[n].writes && offers[n].version > ENTRY.owned_since,
                       offers[n].version);
                   SET(ENTRY.owned_since, span == offers[n].writes && FAULT == 3, 0)
               :: else
               fi;
               CLEAR(offers[n].oldest);
               offers[n].phase = 0;
               to_origin[ENTRY.rank] ! kind, n, 0;
               release(offers[n].id);
               FORGET
           }
       }
    :: d_step {
           offers[self].phase == LANDING ->
           n = entries[offers[self].id].rank;
           finish(n, self);
           FORGET
       }
    :: d_step {
           entries[self + 1].incarnation && entries[self + 1].users == 0 &&
               (!entries[self + 1].owned_since || FAULT == 4) ->
           drop(self + 1);
           to_origin[entries[self + 1].rank] ! EVICTED, self + 1, 0
       }
    od
}

/* The intervals for which the host does not wait. */
#define UNCLAIMED (ALL & ~(FAULT == 5 -> local_claim : claims & ~(FAULT == 6 -> local_claim : 0)))
#define FETCHABLE (MISSES(MAIN) & (FAULT == 8 -> ALL : UNCLAIMED))
#define CURRENT(bytes) SPAN(bytes[0] == truth[0], bytes[1] == truth[1])
#define THERE(t) entries[copies[t].id]
/* What an offer could rely on, but the target does not have. */
#define BETRAYED(t) \
    (copies[t].incarnation && copies[t].incarnation == THERE(t).incarnation && !THERE(t).streams \
         -> HELD(t) & ~CURRENT(THERE(t).bytes) : 0)
#define KEPT(t) (THERE(t).owned_since -> HELD(t) & CURRENT(THERE(t).bytes) : 0)
#define IS_IDLE (!IS_FETCHING && open_offers == 0 && !local_claim)
#define IS_QUIET(t) (len(notices[t]) + len(to_origin[t]) == 0)

active proctype host()
{
    c_code { FAULT = getenv("FAULT") ? atoi(getenv("FAULT")) : 0; now.stage = 0; };
    do
    /* A fetch is for the host, a task or a RECLAIM, and asks all owners at once. */
    :: atomic {
           !IS_FETCHING && FETCHABLE ->
           CHOOSE_SOME(span, FETCHABLE);
           d_step {
               for (c : 0 .. TARGETS - 1) {
                   fetches[c].span = span & HELD(c);
                   WHEN(fetches[c].span, fetches[c].version = version; fetches[c].phase = ASKED);
                   span = span & ~HELD(c)
               }
               FORGET
           }
       }
    /* The host writes at once, even what tasks read. A local task tells the directory first. */
    :: atomic {
           !IS_FETCHING && writes_made < WRITES && UNCLAIMED ->
           CHOOSE_SOME(span, UNCLAIMED);
           if
           :: IS_MIRRORED(span, span) -> span = 0
           :: !IS_MIRRORED(span, span)
           :: !IS_MIRRORED(span, span) && !local_claim &&
                  !(span & (claims | BEING_READ | MISSES(MAIN))) ->
               local_claim = span;
               claims = claims | span;
               value = true
           fi;
           d_step {
               STORE(truth, span, truth[0] + 1, truth[1] + 1);
               WHEN(!value, STORE(main, span, truth[0], truth[1]));
               WHEN(span, write(MAIN, span); settle(); writes_made++);
               FORGET
           }
       }
    :: d_step {
           local_claim ->
           STORE(main, local_claim, main[0] + 1, main[1] + 1);
           claims = claims & ~local_claim;
           local_claim = 0
       }
    /* Any read of the host or of a local task, and of a task that might be offered next */
    :: UNCLAIMED & ~MISSES(MAIN) & ~CURRENT(main) -> assert(false)
    :: ~claims & (BETRAYED(0) | BETRAYED(TARGETS - 1)) -> assert(false)
    /* What main misses can be fetched, and cannot be evicted. */
    :: ~claims & MISSES(MAIN) & ~(KEPT(0) | KEPT(TARGETS - 1)) -> assert(false)
    :: atomic { IS_IDLE -> d_step { stage = UNMAPPED; settle(); FORGET }; break }
    :: atomic {
           IS_IDLE && !copies[0].is_owner && !copies[TARGETS - 1].is_owner ->
           stage = GONE;
           assert(CURRENT(main) == ALL);
           break
       }
    od;
    /* Not a timeout, since evictions would hide what is left. */
    atomic {
        IS_QUIET(0) && IS_QUIET(TARGETS - 1) ->
        for (n : 1 .. OFFERS) {
            assert(entries[n].users == 0 && !entries[n].owned_since);
            assert(stage == GONE || !entries[n].incarnation)
        }
        n = 0
    }
}
