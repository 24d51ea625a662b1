package io.millrace.storage;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;

/** What can happen to a real file from some position on. */
enum Damage {
    CUT,
    ZEROED,
    GARBLED;

    void inflict(Path file, int position) throws IOException {
        var filler = new byte[this == CUT ? 0 : (int) Files.size(file) - position];
        if (this == GARBLED) {
            new Random(1).nextBytes(filler);
        }
        try (var out = new RandomAccessFile(file.toFile(), "rw")) {
            out.setLength(position);
            out.seek(position);
            out.write(filler);
        }
    }

    static void flipBit(Path file, int position) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        bytes[position] ^= 0x40;
        Files.write(file, bytes);
    }
}
