package dev.timerwheel.sample;

import dev.timerwheel.WheelTimeoutException;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/**
 * Tells the home page which limit stopped its request. An application needs no such handler: the starter answers a
 * timeout by itself, and keeps the limit's name to the log.
 */
@Order(Ordered.HIGHEST_PRECEDENCE) // or Boot's own handler would answer the timeout's cause
@RestControllerAdvice(assignableTypes = {OrderController.class, QuoteController.class})
class TimeoutAnswers {

    @ExceptionHandler
    ProblemDetail answer(WheelTimeoutException timeout) {
        // Clients repeat a 503 by themselves, which must not place an order twice.
        ProblemDetail problem = ProblemDetail.forStatusAndDetail(
                timeout.mayHaveTakenEffect() ? HttpStatus.INTERNAL_SERVER_ERROR : HttpStatus.SERVICE_UNAVAILABLE,
                timeout.getMessage());
        problem.setProperty("limitName", timeout.getName());
        problem.setProperty("limitMillis", timeout.getLimit().toMillis());
        problem.setProperty("elapsedMillis", timeout.getElapsed().toMillis());
        problem.setProperty("mayHaveTakenEffect", timeout.mayHaveTakenEffect());
        problem.setProperty("refused", timeout.wasRefused());
        return problem;
    }
}
