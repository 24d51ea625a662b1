package io.millrace.node.diagnostics;

import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;
import java.lang.management.RuntimeMXBean;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The JVM that runs a node, and its threads. */
final class JvmReport {
    /** A switch, or an option with a size or a number. Any other value, such as a property's or an agent's, may be a secret. */
    private static final Pattern HARMLESS_OPTION =
            Pattern.compile("-XX:[+-]\\w+|(-XX:\\w+=|-X(ms|mx|mn|ss))[\\d.]+[kKmMgGtT]?");

    /** An option's name, which ends where its value starts. */
    private static final Pattern OPTION_NAME = Pattern.compile("-(XX:)?[\\w.-]+[=:]");

    private JvmReport() {}

    static void writeProcess(BoundedText out) {
        RuntimeMXBean jvm = ManagementFactory.getRuntimeMXBean();
        out.add("Process " + jvm.getPid() + ", started at " + Instant.ofEpochMilli(jvm.getStartTime()));
        out.add("Java: " + jvm.getVmName() + " " + Runtime.version() + ", by " + jvm.getVmVendor());
        var system = ManagementFactory.getOperatingSystemMXBean();
        out.add("System: " + system.getName() + " " + system.getVersion() + " " + system.getArch() + ", "
                + system.getAvailableProcessors() + " processors, load " + system.getSystemLoadAverage());
        out.add("Heap: " + ManagementFactory.getMemoryMXBean().getHeapMemoryUsage());
        out.add("JVM options:");
        jvm.getInputArguments().forEach(option -> out.add("\t" + withoutSecret(option)));
    }

    /** With whole stacks, which {@link ThreadInfo#toString} would cut at eight frames. */
    static void writeThreads(BoundedText out) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        // Listing the locks of java.util.concurrent that each thread holds would walk the whole heap.
        for (ThreadInfo thread : threads.dumpAllThreads(true, false)) {
            out.add("\"" + thread.getThreadName() + "\" #" + thread.getThreadId() + " " + thread.getThreadState()
                    + (thread.getLockName() == null ? "" : " on " + thread.getLockName())
                    + (thread.getLockOwnerName() == null ? "" : " owned by \"" + thread.getLockOwnerName() + "\"")
                    + (thread.isSuspended() ? " (suspended)" : "")
                    + " cpu=" + TimeUnit.NANOSECONDS.toMillis(threads.getThreadCpuTime(thread.getThreadId())) + "ms");
            StackTraceElement[] stack = thread.getStackTrace();
            for (int depth = 0; depth < stack.length; depth++) {
                out.add("\tat " + stack[depth]);
                for (MonitorInfo monitor : thread.getLockedMonitors()) {
                    if (monitor.getLockedStackDepth() == depth) {
                        out.add("\t- locked " + monitor);
                    }
                }
            }
            out.add("");
        }
    }

    private static String withoutSecret(String option) {
        if (HARMLESS_OPTION.matcher(option).matches()) {
            return option;
        }
        Matcher name = OPTION_NAME.matcher(option);
        return (name.lookingAt() ? name.group() : "") + "(hidden)";
    }
}
