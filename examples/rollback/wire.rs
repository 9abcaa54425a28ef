//! A network inside the process, on which every message is late.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use ggrs::{Message, NonBlockingSocket};

/// Each peer's mail, with the number of polls for which each message is still held back.
type Mailboxes = Rc<RefCell<[VecDeque<(u32, Message)>; 2]>>;

pub struct Socket {
    peer: usize,
    mailboxes: Mailboxes,
    sent: u32,
}

pub fn pair() -> [Socket; 2] {
    let mailboxes = Mailboxes::default();
    [0, 1].map(|peer| Socket {
        peer,
        mailboxes: Rc::clone(&mailboxes),
        sent: 0,
    })
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, &peer: &usize) {
        self.sent += 1;
        self.mailboxes.borrow_mut()[peer].push_back((2 + self.sent % 5, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let mail = &mut self.mailboxes.borrow_mut()[self.peer];
        mail.iter_mut()
            .for_each(|(delay, _)| *delay = delay.saturating_sub(1));
        let arrived = mail.iter().take_while(|(delay, _)| *delay == 0).count();
        mail.drain(..arrived)
            .map(|(_, message)| (1 - self.peer, message))
            .collect()
    }
}
