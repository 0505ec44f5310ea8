package dev.timerwheel.internal.method;

/** A mistake in a {@code @WheelTimeout}, or in a property that overrides one. */
final class InvalidTimeoutException extends IllegalStateException {

    private static final long serialVersionUID = 1L;

    final String problem;
    final String fix;

    InvalidTimeoutException(String problem, String fix) {
        super(problem + "\n" + fix);
        this.problem = problem;
        this.fix = fix;
    }
}
