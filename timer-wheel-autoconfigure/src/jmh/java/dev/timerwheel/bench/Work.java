package dev.timerwheel.bench;

import dev.failsafe.function.CheckedSupplier;
import dev.timerwheel.TimedCall;
import java.util.concurrent.Callable;

/** The body of a guarded call, which every subject takes without a wrapper. */
interface Work extends TimedCall<Object, Exception>, Callable<Object>, CheckedSupplier<Object> {

    Work RETURN_AT_ONCE = () -> "done";

    @Override
    Object call() throws Exception;

    @Override
    default Object get() throws Exception {
        return call();
    }
}
