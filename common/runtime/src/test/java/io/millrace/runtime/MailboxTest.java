package io.millrace.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class MailboxTest {
    private final Queue<Runnable> tasks = new ArrayDeque<>();
    private final List<String> events = new ArrayList<>();
    private Mailbox<String> mailbox = new Mailbox<>(tasks::add, items -> events.add(String.join("+", items)));

    @Test
    void itemsThatGatherShareOneTask() {
        mailbox.add("a");
        mailbox.add("b");
        assertThat(tasks).hasSize(1);
        runTasks();
        mailbox.add("c");
        runTasks();

        assertThat(events).containsExactly("a+b", "c");
    }

    @Test
    void aSecondSendersTaskDoesNotOvertakeItsItemWhileTheFirstSenderIsStillQueuingTheDrain() {
        var isFirst = new AtomicBoolean(true);
        mailbox = new Mailbox<>(
                drain -> {
                    if (isFirst.getAndSet(false)) {
                        mailbox.add("second");
                        tasks.add(() -> events.add("the second sender's task"));
                    }
                    tasks.add(drain);
                },
                events::addAll);
        mailbox.add("first");
        runTasks();

        assertThat(events).containsExactly("first", "second", "the second sender's task");
    }

    @Test
    void concurrentSendersKeepTheirOrderAndTheirItemsPrecedeTheirTasks() throws InterruptedException {
        record Item(int sender, int number) {}
        int count = 50_000;
        var received = new int[4];
        var faults = new ArrayList<String>();
        ExecutorService loop = Executors.newSingleThreadExecutor();
        var shared = new Mailbox<Item>(
                loop,
                items -> items.forEach(item -> {
                    if (item.number() != received[item.sender()]++) {
                        faults.add(item + " is out of order");
                    }
                }));
        ExecutorService senders = Executors.newFixedThreadPool(received.length);
        for (int id = 0; id < received.length; id++) {
            int sender = id;
            senders.execute(() -> {
                for (int number = 0; number < count; number++) {
                    var item = new Item(sender, number);
                    shared.add(item);
                    loop.execute(() -> {
                        if (received[sender] <= item.number()) {
                            faults.add(item + " was overtaken");
                        }
                    });
                }
            });
        }
        finish(senders);
        finish(loop);

        assertThat(faults).isEmpty();
        assertThat(received).containsOnly(count);
    }

    private static void finish(ExecutorService executor) throws InterruptedException {
        executor.shutdown();
        assertThat(executor.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
    }

    private void runTasks() {
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
    }
}
