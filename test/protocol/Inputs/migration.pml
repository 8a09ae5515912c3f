/* The migration and shutdown protocol of plugin/migration/, for the model checker Spin.
 *
 * Messages keep their order only between two ranks and within one tag, as in MPI. A transfer ends
 * only while both its ranks run. Every decision of a policy or a clock is a free choice. A task is
 * offered at most twice, so every run ends, and a stuck task shows in its last state.
 *
 *   RANKS, TASKS   the last task belongs to rank 1 if SHARED, and all others to rank 0
 *   SPECULATE      as TD_SPECULATE; rank 1 may then freeze until the tasks of rank 0 are done
 *   FAULT          plants a fault, to show that the check finds it
 */
#ifndef FAULT
#define FAULT 0
#endif

#define ORIGIN(t) (SHARED && t == TASKS - 1 -> 1 : 0)
#define PAIR(from, to) ((from) * RANKS + (to))
#define RUNS(rank) (rank != 1 || freezing != FROZEN)

mtype = { OFFER, ACCEPT, REFUSE, RESULT, KEPT, RETURNED, WITHDRAW, FETCH, WRITE_BACK };

/* A task, for its own rank */
#define QUEUED 0
#define OUTGOING 1
#define DONE 2
/* An outgoing task */
#define NONE 0
#define OFFERED 1
#define ACCEPTED 2
#define RETURNING 3
/* A remote task */
#define ARRIVING 1
#define WAITING 2
#define RUNNING 3
#define SENDING 4
/* A resident result */
#define AWAY 1
#define FETCHING 2
/* A rank */
#define FROZEN 1
#define THAWED 2
#define IN_BARRIER 1
#define GONE 2

#define INPUTS 0
#define OUTPUTS 1
#define STREAM(tag, from, to) ((tag) * RANKS * RANKS + PAIR(from, to))

chan records[RANKS * RANKS] = [3 * TASKS] of { mtype, byte };
chan sends[2 * RANKS * RANKS] = [TASKS] of { byte };
chan receives[2 * RANKS * RANKS] = [TASKS] of { byte };

byte task[TASKS], outgoing[TASKS], remote[TASKS], content[TASKS], host[TASKS];
byte offers[TASKS], runs[TASKS], landings[TASKS];
bool is_let_go[TASKS], was_asked_back[TASKS], is_withdrawn[TASKS], leaves_result[TASKS];
bool is_kept[TASKS];
byte stage[RANKS], pending[RANKS], open_outgoing[RANKS], away[RANKS], in_barrier, freezing;

inline land(t)
{
    assert(landings[t] == 0 && runs[t] > 0);
    landings[t]++;
    task[t] = DONE;
    pending[ORIGIN(t)]--
}

inline end_outgoing(t)
{
    outgoing[t] = NONE;
    was_asked_back[t] = false;
    leaves_result[t] = false;
    open_outgoing[ORIGIN(t)]--
}

/* migration/outgoing.c: a refusal, or a task that comes back without having run. */
inline requeue(t)
{
    end_outgoing(t);
    host[t] = 0;
    if
    :: is_let_go[t]
    :: else -> assert(runs[t] == 0); task[t] = QUEUED
    fi
}

inline give_back(t)
{
    records[PAIR(host[t], ORIGIN(t))] ! RETURNED, t;
    remote[t] = NONE;
    is_withdrawn[t] = false
}

inline withdraw(t)
{
    if
    :: !was_asked_back[t] && outgoing[t] != RETURNING ->
        records[PAIR(ORIGIN(t), host[t])] ! WITHDRAW, t
    :: else
    fi;
    was_asked_back[t] = true
}

/* migration/progress.c: handle() */
inline handle(from, to, kind, t)
{
    if
    :: kind == OFFER ->
        assert(remote[t] == NONE);
        if
        :: records[PAIR(to, from)] ! REFUSE, t
        :: remote[t] = ARRIVING;
           receives[STREAM(INPUTS, from, to)] ! t;
           records[PAIR(to, from)] ! ACCEPT, t
        fi
    :: kind == WITHDRAW ->
        if
        :: host[t] == to && remote[t] == ARRIVING -> is_withdrawn[t] = true
        :: host[t] == to && (remote[t] == WAITING || FAULT == 1 && remote[t] == RUNNING) ->
            give_back(t)
        :: else
        fi
    :: kind == FETCH ->
        assert(is_kept[t] && host[t] == to);
        sends[STREAM(OUTPUTS, to, from)] ! t;
        records[PAIR(to, from)] ! WRITE_BACK, t
    :: kind == WRITE_BACK ->
        assert(content[t] == FETCHING && host[t] == from);
        receives[STREAM(OUTPUTS, from, to)] ! t
    :: kind == ACCEPT ->
        assert(outgoing[t] == OFFERED && host[t] == from);
        outgoing[t] = ACCEPTED;
        sends[STREAM(INPUTS, to, from)] ! t
    :: kind == REFUSE -> assert(outgoing[t] == OFFERED && host[t] == from); requeue(t)
    :: kind == RETURNED -> assert(outgoing[t] == ACCEPTED && host[t] == from); requeue(t)
    :: kind == RESULT ->
        assert(outgoing[t] == ACCEPTED && host[t] == from);
        outgoing[t] = RETURNING;
        receives[STREAM(OUTPUTS, from, to)] ! t
    :: kind == KEPT ->
        assert(outgoing[t] == ACCEPTED && host[t] == from && !is_let_go[t]);
        end_outgoing(t);
        land(t);
        content[t] = AWAY;
        away[to]++
    fi
}

/* transport/channel.c: a send meets a receive. They carry no ids, so their order must agree. */
inline transfer(tag, from, to, t, expected)
{
    sends[STREAM(tag, from, to)] ? t;
    receives[STREAM(tag, from, to)] ? expected;
    assert(t == expected);
    if
    :: tag == INPUTS && is_withdrawn[t] -> give_back(t)
    :: tag == INPUTS && !is_withdrawn[t] -> remote[t] = WAITING
    :: tag == OUTPUTS && content[t] != FETCHING ->
        remote[t] = NONE;
        end_outgoing(t);
        host[t] = 0;
        if
        :: !is_let_go[t] || FAULT == 2 -> land(t)
        :: else
        fi
    :: tag == OUTPUTS && content[t] == FETCHING ->
        is_kept[t] = false;
        content[t] = NONE;
        host[t] = 0;
        away[to]--
    fi;
    t = 0;
    expected = 0
}

#define SERVES(rank) (RUNS(rank) && stage[rank] != GONE)
#define MEETS(tag) \
    (SERVES(from) && SERVES(to) && len(sends[STREAM(tag, from, to)]) > 0 && \
     len(receives[STREAM(tag, from, to)]) > 0)

proctype link(byte from, to)
{
    mtype kind;
    byte t, expected;
end:
    do
    :: atomic {
           SERVES(to) && len(records[PAIR(from, to)]) > 0 ->
           records[PAIR(from, to)] ? kind, t;
           handle(from, to, kind, t);
           kind = 0;
           t = 0
       }
    :: d_step { MEETS(INPUTS) -> transfer(INPUTS, from, to, t, expected) }
    :: d_step { MEETS(OUTPUTS) -> transfer(OUTPUTS, from, to, t, expected) }
    od
}

proctype life(byte t)
{
    byte home = ORIGIN(t);
end:
    do
    :: d_step { RUNS(home) && task[t] == QUEUED -> runs[t]++; land(t) }
    :: atomic {
           SERVES(home) && task[t] == QUEUED && !is_let_go[t] && offers[t] < 2 ->
           if
           :: host[t] = (home + 1) % RANKS
           :: RANKS > 2 -> host[t] = (home + 2) % RANKS
           fi;
           if
           :: !SPECULATE || FAULT == 3 -> leaves_result[t] = true
           :: skip
           fi;
           offers[t]++;
           task[t] = OUTGOING;
           outgoing[t] = OFFERED;
           open_outgoing[home]++;
           records[PAIR(home, host[t])] ! OFFER, t
       }
    /* balancer/overdue.c */
    :: d_step { SERVES(home) && outgoing[t] == ACCEPTED && !was_asked_back[t] -> withdraw(t) }
    :: d_step {
           SPECULATE && SERVES(home) && task[t] == OUTGOING ->
           withdraw(t);
           is_let_go[t] = true;
           task[t] = QUEUED
       }
    /* migration/remote.c */
    :: d_step { remote[t] == WAITING && SERVES(host[t]) -> give_back(t) }
    :: d_step { remote[t] == WAITING && RUNS(host[t]) -> remote[t] = RUNNING; runs[t]++ }
    :: d_step {
           remote[t] == RUNNING && SERVES(host[t]) ->
           if
           :: leaves_result[t] ->
               remote[t] = NONE;
               is_kept[t] = true;
               records[PAIR(host[t], home)] ! KEPT, t
           :: else ->
               remote[t] = SENDING;
               sends[STREAM(OUTPUTS, host[t], home)] ! t;
               records[PAIR(host[t], home)] ! RESULT, t
           fi
       }
    /* migration/fetch.c */
    :: d_step {
           SERVES(home) && content[t] == AWAY ->
           content[t] = FETCHING;
           records[PAIR(home, host[t])] ! FETCH, t
       }
    od
}

/* migration/progress.c: have_all_left() */
proctype rank(byte self)
{
    d_step {
        RUNS(self) && pending[self] == 0 && (open_outgoing[self] == 0 || FAULT == 4) &&
            (away[self] == 0 || FAULT == 5) ->
        stage[self] = IN_BARRIER;
        in_barrier++
    };
    d_step { RUNS(self) && in_barrier == RANKS -> stage[self] = GONE }
}

proctype freezer()
{
    atomic { freezing = FROZEN };
    atomic { pending[0] == 0 && away[0] == 0 -> freezing = THAWED }
}

init
{
    byte i, j;
    atomic {
        for (i : 0 .. TASKS - 1) {
            pending[ORIGIN(i)]++;
            run life(i)
        }
        for (i : 0 .. RANKS - 1) {
            run rank(i);
            for (j : 0 .. RANKS - 1) {
                if
                :: i != j -> run link(i, j)
                :: else
                fi
            }
        }
        if
        :: SPECULATE -> run freezer()
        :: else
        fi
    };
    /* Nothing can move. Only records may be left, which td_channel_close() discards. */
    timeout;
    atomic {
        for (i : 0 .. RANKS - 1) {
            assert(stage[i] == GONE)
        }
        for (i : 0 .. TASKS - 1) {
            assert(landings[i] == 1 && runs[i] <= 1 + is_let_go[i]);
            assert(outgoing[i] == NONE && remote[i] == NONE && content[i] == NONE && !is_kept[i])
        }
        for (i : 0 .. 2 * RANKS * RANKS - 1) {
            assert(len(sends[i]) == 0 && len(receives[i]) == 0)
        }
    }
}
