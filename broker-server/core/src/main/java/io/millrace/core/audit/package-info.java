/** The audit log: who changed what, and who was refused. */
@NullMarked
package io.millrace.core.audit;

import org.jspecify.annotations.NullMarked;
