/** Carries deadlines to an HTTP client that Spring Boot did not build. */
@NullMarked
package dev.timerwheel.http;

import org.jspecify.annotations.NullMarked;
