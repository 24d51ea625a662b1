/** Gathers, from all brokers, what metrics and the console show. Internal: may change in any release. */
@NullMarked
package io.millrace.core.survey;

import org.jspecify.annotations.NullMarked;
