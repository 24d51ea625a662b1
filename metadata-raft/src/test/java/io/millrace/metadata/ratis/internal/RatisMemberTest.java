package io.millrace.metadata.ratis.internal;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RatisMemberTest {
    /** A member that has become public should be used without reflection. */
    @ParameterizedTest
    @EnumSource
    void ratisHasTheMemberAndItIsStillNotPublic(RatisMember member) {
        var resolved = (Member) member.resolve();

        assertThat(Modifier.isPublic(resolved.getModifiers())).isFalse();
    }

    @Test
    void noOtherClassUsesReflection() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(RatisMember.class)
                .should()
                .dependOnClassesThat()
                .haveNameMatching("java\\.lang\\.(reflect\\..*|invoke\\.(MethodHandle|VarHandle).*)")
                .check(new ClassFileImporter()
                        .withImportOption(new ImportOption.DoNotIncludeTests())
                        .importPackages("io.millrace.metadata"));
    }
}
