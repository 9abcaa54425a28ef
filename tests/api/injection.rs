//! Injecting values into the fields and parameters of systems.

use std::sync::Arc;

use crate::*;

trait Font: Send + Sync {
    fn size(&self) -> u32;
}

struct Mono(u32);

impl Font for Mono {
    fn size(&self) -> u32 {
        self.0
    }
}

#[derive(System, Default)]
#[system(post_inject)]
struct Label {
    #[inject]
    font: Injected<dyn Font>,
    #[inject]
    exact: Option<Injected<Mono>>,
    height: u32,
}

impl Label {
    fn post_inject(&mut self) {
        self.height = self.font.size() + self.exact.as_ref().map_or(0, |mono| mono.0);
    }
}

#[test]
fn fields_are_filled_before_post_inject() {
    let mono = Arc::new(Mono(12));
    let builder = || {
        Pipeline::builder()
            .add_system(Label::default())
            .inject_shared::<dyn Font>(mono.clone())
    };
    let height = |builder: PipelineBuilder| {
        let pipeline = builder.build(&mut World::new()).unwrap();
        pipeline.system::<Label>().unwrap().height
    };
    assert_eq!(height(builder()), 12);
    assert_eq!(height(builder().inject_shared(mono.clone())), 24);
}

#[test]
fn a_module_reads_and_adds_injections() {
    struct Text;
    impl Module for Text {
        fn import(self, builder: PipelineBuilder) -> PipelineBuilder {
            let size = builder.injected::<u32>().map_or(10, |size| *size);
            builder.inject(Mono(size))
        }
    }
    let size = |builder| Game::new(builder).pipeline.injected::<Mono>().unwrap().0;
    let injected_before = Pipeline::builder().inject(30_u32).add_module(Text);
    assert_eq!(size(injected_before), 30);
    let injected_after = Pipeline::builder().add_module(Text).inject(30_u32);
    assert_eq!(size(injected_after), 10);
}

#[test]
fn every_problem_is_reported_with_its_names() {
    fn print(_: Local<u8>, _: Injected<String>, _: Option<Injected<u8>>) {}
    let builder = Pipeline::builder()
        .inject(Mono(1))
        .inject(Mono(2))
        .add_system(Label::default())
        .add_system(print);
    let error = build_error(builder);
    let [doubled, missing_field, doubled_field, missing_parameter] = error.problems() else {
        panic!("{error}")
    };
    assert_mentions(doubled, &["`Mono`", "several"]);
    assert_mentions(
        missing_field,
        &["`Label`", "`font`", "inject_shared::<dyn Font>"],
    );
    assert_mentions(doubled_field, &["`Label`", "`exact`", "`Mono`", "several"]);
    assert_mentions(missing_parameter, &["`print`", "parameter 2", "`String`"]);
    assert_eq!(missing_field.kind(), ErrorKind::Missing);
    assert_eq!(missing_field.system(), Some("Label"));
}

#[test]
fn a_field_can_be_filled_by_hand_for_a_test() {
    let font: Arc<dyn Font> = Arc::new(Mono(1));
    let filled = Label {
        font: font.into(),
        ..Label::default()
    };
    assert!(World::new().run_once(filled).is_ok());
    assert!(World::new().run_once(Label::default()).is_err());
    assert_mentions(
        panic_message(|| Label::default().post_inject()),
        &["Injected<dyn Font>", "#[inject]"],
    );
}
