package io.millrace.core.transactions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.metadata.image.PartitionId;
import java.util.HexFormat;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class TransactionRecordsTest {
    /** These bytes are on users' disks, so every release must read them. */
    @Test
    void readsAndWritesAPreparedTransaction() {
        byte[] key = HexFormat.of().parseHex("03e8" + "000174");
        byte[] value = HexFormat.of()
                .parseHex("0000" + "0802" + "1204080e1006" + "1a04080e1004" + "2204080e1006" + "2805" + "3010" + "3812"
                        + "42170a12090100000000000000110200000000000000120103");
        var next = new ProducerIdentity(7, (short) 3);
        var transaction = new TransactionMetadata(
                "t",
                TransactionState.PREPARE_COMMIT,
                next,
                new ProducerIdentity(7, (short) 2),
                next,
                5,
                8,
                9,
                Set.of(new PartitionId(new UUID(1, 2), 3)));

        assertThat(TransactionRecords.read(TransactionRecords.idIn(key), value)).isEqualTo(transaction);
        assertThat(TransactionRecords.of(transaction).value()).isEqualTo(value);
    }

    @Test
    void aLaterVersionIsRefusedRatherThanMisread() {
        assertThatThrownBy(() -> TransactionRecords.read("t", new byte[] {0, 1}))
                .hasMessageContaining("version 1");
    }
}
