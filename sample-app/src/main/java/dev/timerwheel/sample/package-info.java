/** A Spring Boot application that uses the Timer Wheel starter. */
@NullMarked
package dev.timerwheel.sample;

import org.jspecify.annotations.NullMarked;
