/** Internal. Carries a deadline to the database: cancels the statement that is running then, and starts no other. */
@NullMarked
package dev.timerwheel.jdbc;

import org.jspecify.annotations.NullMarked;
