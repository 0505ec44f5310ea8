package dev.timerwheel.internal.limits;

/** A limit or a mode that cannot be used. It keeps its parts, so that a caller can word a message of its own. */
public final class InvalidLimitException extends IllegalArgumentException {

    private static final long serialVersionUID = 1;

    /** Such as {@code the limit 'soon'}. */
    public final String subject;

    /** Such as {@code is not a duration}. */
    public final String problem;

    public final String fix;

    InvalidLimitException(String subject, String problem, String fix) {
        super(subject + " " + problem + ". " + fix);
        this.subject = subject;
        this.problem = problem;
        this.fix = fix;
    }
}
