package dev.timerwheel.internal.client.r2dbc;

import dev.timerwheel.Deadline;
import io.r2dbc.spi.Connection;
import reactor.core.Disposable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.util.context.Context;

/** Waits for a connection until the deadline. One that comes too late is given back. */
final class Borrow extends BaseSubscriber<Connection> {

    private final MonoSink<Connection> borrower;
    private final Wait wait;

    private Borrow(MonoSink<Connection> borrower, Wait wait) {
        this.borrower = borrower;
        this.wait = wait;
    }

    static Mono<Connection> within(Deadline deadline, Mono<Connection> source) {
        return Mono.<Connection>create(borrower -> {
                    Wait wait = new Wait(deadline, "pool");
                    Disposable borrow = source.subscribeWith(new Borrow(borrower, wait));
                    borrower.onCancel(() -> {
                        if (wait.end()) {
                            borrow.dispose();
                        }
                    });
                    wait.onTimeout(timeout -> {
                        borrow.dispose();
                        borrower.error(timeout);
                    });
                })
                .doOnDiscard(Connection.class, Borrow::giveBack);
    }

    @Override
    public Context currentContext() {
        return Context.of(borrower.contextView());
    }

    @Override
    protected void hookOnNext(Connection connection) {
        if (wait.end()) {
            borrower.success(connection);
        } else {
            giveBack(connection);
        }
    }

    @Override
    protected void hookOnError(Throwable failure) {
        if (wait.end()) {
            borrower.error(failure);
        }
    }

    @Override
    protected void hookOnComplete() {
        if (wait.end()) {
            borrower.success();
        }
    }

    private static void giveBack(Connection connection) {
        Mono.from(connection.close()).onErrorComplete().subscribe();
    }
}
