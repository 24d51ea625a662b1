package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReauthenticationFramesTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 7, 9, 25, 1000})
    void messagesAreFoundHoweverTheBytesAreSplitButNotInsideOtherFrames(int readSize) {
        byte[] decoy = ReauthenticationFrames.frame("decoy".getBytes(UTF_8));
        ByteBuffer all = ByteBuffer.allocate(200)
                .put("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(UTF_8))
                .put(new byte[] {0, 0, 0, 4, 0, 0, 0, 0, 0})
                .put(ReauthenticationFrames.frame("first".getBytes(UTF_8)))
                .put(new byte[] {0, 0, (byte) decoy.length, 0, 0, 0, 0, 0, 1})
                .put(decoy)
                .put(ReauthenticationFrames.frame("second".getBytes(UTF_8)))
                .flip();
        var frames = new ReauthenticationFrames();
        var found = new ArrayList<String>();
        for (int start = 0; start < all.limit(); start += readSize) {
            ByteBuffer read = all.slice(start, Math.min(readSize, all.limit() - start));
            for (byte[] message = frames.next(read); message != null; message = frames.next(read)) {
                found.add(new String(message, UTF_8));
            }
        }
        assertThat(found).containsExactly("first", "second");
    }
}
