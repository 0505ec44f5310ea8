/** Carries the deadline to the SMTP connections of a {@code JavaMailSender}. */
@NullMarked
package dev.timerwheel.internal.client.mail;

import org.jspecify.annotations.NullMarked;
