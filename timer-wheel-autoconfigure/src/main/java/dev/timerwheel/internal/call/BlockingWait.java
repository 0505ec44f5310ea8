package dev.timerwheel.internal.call;

import dev.timerwheel.TimedCall;
import dev.timerwheel.Wait;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Wait} inside a timed call.
 *
 * <p>The caller sets {@code waiting} and then reads whether it was stopped; a stop does the reverse. So an operation is
 * refused, or its stop sees it running, or both.
 */
public final class BlockingWait extends ClientWait implements Wait {

    private static final VarHandle WAITING = ApiMembers.field(BlockingWait.class, "waiting");

    private Interrupt interrupt = Interrupt.AS_THE_MODE_SAYS;
    private volatile boolean waiting = true;

    /** Set while a call is to be interrupted by force. */
    private volatile @Nullable Binding forced;

    /** Withdraws what {@link #onLeak} was given. */
    private @Nullable Runnable leak;

    private BlockingWait(String client, Call innermost) {
        super(client, innermost, CallStack.top());
    }

    /** Opens a wait in the call that this thread is in. */
    public static Wait open(String client) {
        return open(client, CallStack.current());
    }

    /** Opens a wait in a call of this thread, which may be hidden. */
    public static Wait open(String client, @Nullable Call call) {
        return call == null ? UnlimitedWait.INSTANCE : new BlockingWait(client, call);
    }

    @Override
    public Wait onExpiry(AutoCloseable stop) {
        addStop(stop);
        return this;
    }

    @Override
    public Wait afterGrace(Duration grace, AutoCloseable stop) {
        setSecondStop(grace, stop);
        return this;
    }

    @Override
    public Wait onLeak(AutoCloseable reclaim) {
        Call call = CallStack.current();
        Call enforcing = call == null ? null : call.enforcing();
        if (enforcing != null) {
            leak = enforcing.expiry().addLeak(reclaim);
        }
        return this;
    }

    @Override
    public Wait holdInterrupt() {
        interrupt = Interrupt.HELD;
        return this;
    }

    @Override
    public Wait forceInterrupt() {
        interrupt = Interrupt.FORCED;
        return this;
    }

    @Override
    public Wait neverRefuse() {
        makeUnrefusable();
        return holdInterrupt();
    }

    @Override
    public Wait operation(@Nullable Object identity) {
        identify(identity);
        return this;
    }

    @Override
    public <T extends @Nullable Object, E extends Exception> T call(TimedCall<T, E> work) throws E {
        return call(interrupt, work);
    }

    @Override
    @SuppressWarnings("unchecked") // a checked exception is the work's own, or the InterruptedException
    public <T extends @Nullable Object, E extends Exception> T callElsewhere(
            Object owner, TimedCall<T, E> work, Consumer<? super T> late) throws E, InterruptedException {
        if (!isLimited()) {
            return call(work);
        }
        CompletableFuture<T> result = new CompletableFuture<>();
        Runnable task = () -> complete(result, work, late);
        addStop(() -> result.cancel(false));
        try {
            return this.<T, Exception>call(Interrupt.HELD, () -> {
                runElsewhere(owner, task);
                return await(result);
            });
        } catch (InterruptedException e) {
            throw e;
        } catch (Exception e) {
            throw (E) e;
        } finally {
            if (result.isCancelled()) {
                // While a server holds all of the owner's threads, each timeout would add to their queue.
                guard.helpers(owner).withdraw(task);
            }
        }
    }

    @Override
    public void runElsewhere(Object owner, Runnable task) {
        guard.helpers(owner).execute(task);
    }

    @Override
    public void begin() {
        if (limit() != null) {
            listen();
        }
        waiting = true;
        if (wasStopped() && isRefusable()) {
            end();
            check();
        }
    }

    @Override
    public void end() {
        WAITING.setRelease(this, false);
        stopTiming();
    }

    @Override
    public boolean isTimed() {
        return true;
    }

    @Override
    public boolean isWaiting() {
        return waiting;
    }

    @Override
    public void close() {
        WAITING.setRelease(this, false);
        close(true);
        if (leak != null) {
            leak.run();
        }
    }

    @Override
    protected @Nullable Binding caller() {
        return CallStack.top();
    }

    @Override
    protected CodePosition callerPosition() {
        return CodePosition.here();
    }

    @Override
    void stopsHaveRun() {
        Binding binding = forced;
        if (binding != null) {
            binding.interrupt();
        }
    }

    private <T extends @Nullable Object, E extends Exception> T call(Interrupt how, TimedCall<T, E> work) throws E {
        Binding shield = isLimited() ? shield(how) : null;
        // The application may have raised the deadline's interrupt again, as is the custom, before it cleans up.
        boolean wasInterrupted = isCleanUp() && Thread.interrupted();
        boolean sent = false;
        try {
            try {
                waiting = true;
                check();
                sent = true;
                if (shield != null) {
                    shield.forcing = how == Interrupt.FORCED;
                }
                startTiming();
                return work.call();
            } finally {
                forced = null;
                end();
                if (shield != null) {
                    shield.unbind();
                }
                if (wasInterrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        } catch (Exception failure) {
            if (sent) {
                check(failure);
            }
            throw failure;
        }
    }

    private @Nullable Binding shield(Interrupt how) {
        if (how == Interrupt.FORCED) {
            listen();
            Binding binding = Binding.takeOverInterrupt();
            forced = binding;
            return binding;
        }
        return how == Interrupt.HELD ? Binding.hold() : null;
    }

    private static <T extends @Nullable Object> void complete(
            CompletableFuture<T> result, TimedCall<T, ?> work, Consumer<? super T> late) {
        if (result.isDone()) {
            return;
        }
        T value;
        try {
            value = work.call();
        } catch (Throwable failure) {
            // Wrapped, so that a CancellationException of the work is not taken for ours.
            result.completeExceptionally(new ExecutionException(failure));
            return;
        }
        if (!result.complete(value)) {
            late.accept(value);
        }
    }

    /** @throws CancellationException at the deadline */
    private static <T extends @Nullable Object> T await(CompletableFuture<T> result) throws Exception {
        try {
            return result.get();
        } catch (InterruptedException e) {
            if (result.cancel(false)) {
                throw e;
            }
            // The result has just come, and must not be lost.
            try {
                return await(result);
            } finally {
                Thread.currentThread().interrupt();
            }
        } catch (ExecutionException e) {
            Throwable failure =
                    Objects.requireNonNull(Objects.requireNonNull(e.getCause()).getCause());
            if (failure instanceof Error error) {
                throw error;
            }
            throw (Exception) failure;
        }
    }

    private enum Interrupt {
        AS_THE_MODE_SAYS,
        HELD,
        FORCED
    }
}
