package io.millrace.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

class MillraceExtensionTest {
    @Test
    void askingTooEarlyNamesTheRemedy() {
        assertThatIllegalStateException()
                .isThrownBy(new MillraceExtension()::bootstrapServers)
                .withMessageContaining("@RegisterExtension");
    }

    @Nested
    class InAStaticField {
        @RegisterExtension
        static final MillraceExtension MILLRACE = new MillraceExtension();

        static EmbeddedCluster first;

        @BeforeAll
        static void remember(EmbeddedCluster cluster) {
            first = cluster;
        }

        @AfterAll
        static void itOutlivesTheNestedClass() {
            assertThat(listens(first)).isTrue();
        }

        @Nested
        class Inner {
            @RepeatedTest(2)
            void sharesTheOuterCluster() {
                assertThat(MILLRACE.cluster()).isSameAs(first).matches(MillraceExtensionTest::listens);
            }
        }
    }

    @Nested
    class InAnInstanceField {
        static final List<EmbeddedCluster> EARLIER = new ArrayList<>();

        @RegisterExtension
        final MillraceExtension millrace = new MillraceExtension();

        @AfterAll
        static void allAreClosed() {
            assertThat(EARLIER).isNotEmpty().noneMatch(MillraceExtensionTest::listens);
        }

        @Nested
        class Inner {
            @RepeatedTest(2)
            void getsAClusterOfItsOwn() {
                assertThat(millrace.cluster()).isNotIn(EARLIER).matches(MillraceExtensionTest::listens);
                EARLIER.add(millrace.cluster());
            }
        }
    }

    @Nested
    @ExtendWith(MillraceExtension.class)
    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    class AsAnAnnotation {
        final EmbeddedCluster fromConstructor;

        AsAnAnnotation(EmbeddedCluster cluster) {
            fromConstructor = cluster;
        }

        @Test
        void givesConstructorAndTestTheSameCluster(EmbeddedCluster cluster) {
            assertThat(cluster).isSameAs(fromConstructor).matches(MillraceExtensionTest::listens);
        }
    }

    private static boolean listens(EmbeddedCluster cluster) {
        var address = URI.create("//" + cluster.address(1));
        try (var socket = new Socket(address.getHost(), address.getPort())) {
            return socket.isConnected();
        } catch (IOException refused) {
            return false;
        }
    }
}
