/** Internal. Spring Boot's properties and bean wiring, with one small auto-configuration for each concern. */
@NullMarked
package dev.timerwheel.autoconfigure;

import org.jspecify.annotations.NullMarked;
